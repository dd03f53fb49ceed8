"""The screen that brings pages in: by a crawl, or from uploaded files."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile

from pagekin.collection import Collection
from pagekin.core.errors import UsageError
from pagekin.crawler.options import DELAY
from pagekin.web.responses import Shown, render
from pagekin.web.watching import start

router = APIRouter()
_UNSAFE = re.compile(r'[\0-\x1f<>:"/\\|?*]|^\.+')  # in a file's name, on some system
_LONGEST_NAME = 70  # characters, of up to three bytes each


@router.get("/add")
def add(request: Request, collection: Shown) -> Response:
    return render(request, "add.html", backlog=collection.crawl_backlog())


@router.post("/crawl")
def crawl(
    request: Request,
    url: Annotated[str, Form()] = "",
    max_pages: Annotated[int | None, Form(ge=1)] = None,
    delay: Annotated[float, Form(ge=0, le=3600)] = DELAY,
) -> Response:
    """Without a URL, it resumes."""
    urls = [own if "://" in own else f"https://{own}" for own in url.split()]
    public_only = not request.app.state.access.allow_private
    return start(
        request,
        "crawl",
        lambda own, _: own.crawl(urls, max_pages=max_pages, delay=delay, public_only=public_only),
    )


@router.post("/add")
def upload(request: Request, collection: Shown, files: list[UploadFile] | None = None) -> Response:
    if not (chosen := [file for file in files or () if file.filename]):
        raise UsageError("Choose at least one file.")
    held = tempfile.TemporaryDirectory(prefix=".upload-", dir=collection.path, ignore_cleanup_errors=True)
    for file in chosen:
        path = Path(held.name, _UNSAFE.sub("_", str(file.filename)[-_LONGEST_NAME:]))
        while path.exists():
            path = path.with_name(f"_{path.name}")
        with path.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)

    def work(own: Collection, _: object) -> Any:
        # A page's id may hold its file's path. With one folder, a file that comes again replaces its pages.
        folder = own.path / ".uploads"
        shutil.rmtree(folder, ignore_errors=True)
        try:
            return own.add(sorted(Path(held.name).rename(folder).iterdir()))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    return start(request, "upload", work)
