"""What the API's routes have in common."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from pagekin.collection import Collection
from pagekin.core.limits import MEGABYTE
from pagekin.web.parameters import SCHEME_HELP

EXAMPLE_PREFIX = "https://example.com/pagekin-examples/"
EXAMPLE_PAGE = EXAMPLE_PREFIX + "match"
EXAMPLE_TEXT = "主队在加时赛中攻入制胜一球"

Scheme = Annotated[str, Query(description=SCHEME_HELP)]
DryRun = Annotated[bool, Field(description="Say what would happen, and change nothing.")]


@dataclass
class Failure:
    error: str


class Asked(BaseModel):
    """A mistyped key is refused, since `dryrun` must not pass for a real run."""

    # With a limit, pydantic also refuses halves of surrogate pairs, which cannot be stored.
    model_config = ConfigDict(extra="forbid", str_max_length=MEGABYTE)


class AskedInScheme(Asked):
    scheme: str | None = Field(None, description="The same as `scheme` in the URL.")


def example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


async def _in_scheme(request: Request, scheme: Scheme = "") -> Collection:
    return request.app.state.collection.in_scheme(scheme or None)


InScheme = Annotated[Collection, Depends(_in_scheme)]
