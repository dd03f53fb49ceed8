"""The methods of `Collection` that look after a collection."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from pagekin.collection.base import Base
from pagekin.collection.word_lists import Words, with_choices
from pagekin.store.outputs import output_path

if TYPE_CHECKING:
    from pagekin.admin.backup import BackedUp
    from pagekin.admin.check import Checked
    from pagekin.admin.info import Health, Info
    from pagekin.admin.rebuild import Rebuilt


class AdminMethods(Base):
    def info(self, *, scheme: str | None = None) -> Info:
        from pagekin.admin.info import info

        return info(self._store(scheme))

    def health(self, *, scheme: str | None = None) -> Health:
        """Opens the catalog and the index, and says the least about them. It is far quicker than `info`."""
        from pagekin.admin.info import Health

        return Health(
            "ok",
            len(self._store(scheme).snapshot().live_rows),
            self._store(scheme).catalog.models.current_key,
        )

    def training_report(self, *, scheme: str | None = None) -> dict[str, Any]:
        """What `train --json` said of the current model. It is empty if there is none."""
        models = self._store(scheme).catalog.models
        return models.get().report if models.current_key else {}

    def check(self) -> Checked:
        """Verifies the catalog, the index and the models. Faults are in the result, each with its remedy."""
        from pagekin.admin.check import check

        return check(self.store, self.progress)

    def rebuild(
        self,
        *,
        segmenter: str | None = None,
        dictionary: Words | None = None,
        stop_words: Words | None = None,
        jobs: int | None = None,
    ) -> Rebuilt:
        """Remakes the index from the catalog. An analysis setting that is given replaces the old one."""
        from pagekin.admin.rebuild import rebuild

        analysis = with_choices(self.store.catalog.analysis, segmenter, dictionary, stop_words)
        return rebuild(self.store, analysis, jobs, self.progress)

    def backup(self, folder: str | os.PathLike[str]) -> BackedUp:
        """Copies the collection as it is at this moment into a new folder. Writers need not stop."""
        from pagekin.admin.backup import backup

        return backup(self.store, output_path(folder, new_folder=True).absolute())
