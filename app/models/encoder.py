"""Loads a sentence-transformers model. No other file uses that library, and it is imported only here.

A name that the user gives may be fetched from a hub. A name that a collection remembers may have been written
by anyone, so it can lead only to files that this user has chosen before.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np

from pagekin.core.errors import NotFoundError, PagekinError, UsageError

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


@dataclass
class Encoder:
    name: str  # on a hub, or a folder's absolute path
    encode: Callable[[list[str]], np.ndarray]  # a unit vector for each text


def named_encoder(given: str | os.PathLike[str]) -> Encoder:
    folder = Path(given).expanduser()
    if not (given and folder.is_dir()):
        if not (isinstance(given, str) and _HUB_NAME.fullmatch(given)):
            raise NotFoundError(f"The encoder {str(given)!r} is no folder, and no name of a model on a hub.")
        return _load(given, given, remembered=False)
    name = str(folder.resolve())
    encoder = _load(name, name, remembered=False)
    with suppress(OSError, RuntimeError):  # with no home to write to, the folder must be named each time
        _mark_of(name).parent.mkdir(parents=True, exist_ok=True)
        _mark_of(name).touch()
    return encoder


def remembered_encoder(name: str) -> Encoder:
    """Contacts nothing, and reads weights only as safetensors."""
    if _HUB_NAME.fullmatch(name):
        folder, fault = _in_hub_cache(name), "is not in this machine's cache of models"
    elif _mark_of(name).exists():
        folder, fault = Path(name), "is no longer there"
    else:
        folder, fault = None, "is a folder that you have not named on this machine"
    if folder and folder.is_dir():
        if all(any(file.parent.glob("*.safetensors")) for file in folder.rglob("pytorch_model*.bin")):
            return _load(name, str(folder), remembered=True)
        fault = "has weights that are not safetensors"
    raise NotFoundError(
        f"The scheme's encoder {name!r} {fault}. If you trust it, name it again with "
        "`pagekin train --encoder`. To do without it, run `pagekin train --no-encoder`."
    )


def _mark_of(folder: str) -> Path:
    """An empty file, outside any collection, which shows that this user has named the folder."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "pagekin" / "encoders" / sha256(os.fsencode(folder)).hexdigest()


def _in_hub_cache(name: str) -> Path | None:
    """Given the bare name, the library would first try a folder of that name in the working directory."""
    try:
        from huggingface_hub import try_to_load_from_cache
    except ImportError as error:
        raise _not_installed() from error

    for repository in (f"sentence-transformers/{name}", name):
        for file in ("modules.json", "config.json"):
            with suppress(ValueError):  # no valid name
                path = try_to_load_from_cache(repository, file, os.environ.get("SENTENCE_TRANSFORMERS_HOME"))
                if isinstance(path, str):
                    return Path(path).parent
    return None


def _load(name: str, source: str, remembered: bool) -> Encoder:
    try:
        import torch
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise _not_installed() from error

    try:
        model = SentenceTransformer(  # it takes a GPU if there is one
            source,
            trust_remote_code=False,
            local_files_only=remembered or os.path.isdir(source),
            model_kwargs={"use_safetensors": True} if remembered else None,
        )
    except Exception as error:  # the library and those below it have no common class of errors
        reason = str(error).strip().partition("\n")[0]
        raise PagekinError(
            f"The encoder {name!r} cannot be loaded: {reason} Name a sentence-transformers model that needs "
            "no code of its own, or run `pagekin train --no-encoder`."
        ) from error
    if model.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        model.to(torch.bfloat16)  # three times as fast, with nearly the same vectors

    def encode(texts: list[str]) -> np.ndarray:
        vectors = model.encode(texts, show_progress_bar=False).astype(np.float32)
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-9))

    return Encoder(name, encode)


def _not_installed() -> UsageError:
    return UsageError(
        'An encoder needs the extra `encoder`: run `pip install ".[encoder]"` in pagekin\'s folder. '
        "To do without one, run `pagekin train --no-encoder`."
    )
