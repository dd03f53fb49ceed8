"""Uses the web app as a browser without scripts would: it follows links and sends forms."""

import time

import lxml.html
from fastapi.testclient import TestClient

from pagekin.web.access import Access
from pagekin.web.app import create_app


class Visitor:
    def __init__(self, collection, language="en", **access):
        self.app = create_app(collection, Access(**access))
        self.client = TestClient(self.app, base_url="http://localhost", headers={"accept-language": language})

    def open(self, address, status=200, **parameters):
        return self._show(self.client.get(address, params=parameters or None), status)

    def press(self, text, status=200, within="", files=None, **typed):
        """Presses the first button with this text or value, after typing into its form."""
        path = f"{within}//button[@value=$text or starts-with(normalize-space(), $text) or text()=$text]"
        button = self.page.xpath(path, text=text)[0]
        form, data = next(button.iterancestors("form")), {}
        for name, value in [*form.form_values(), (button.get("name"), button.get("value"))]:
            if name:
                data.setdefault(name, []).append(value)
        action = button.get("formaction") or form.get("action")
        return self._show(self.client.post(action, data=data | typed, files=files), status)

    def follow(self, text):
        return self.open(self.page.xpath("//a[contains(., $text)]/@href", text=text)[0])

    def text(self, path="//main"):
        return " ".join(" ".join(part.text_content() for part in self.page.xpath(path)).split())

    def all(self, path):
        return self.page.xpath(path)

    @property
    def shown(self):
        """The id of the page that waits for a label."""
        return next(iter(self.all("//input[@name='id']/@value")), None)

    def settle(self, scheme="category"):
        """Waits for what labelling has set going in the background."""
        queue = self.app.state.queues.of(scheme)
        assert queue.training.idle.wait(120) and queue.choosing.idle.wait(120)
        assert not queue.training.error

    def _show(self, response, status):
        assert response.status_code == status, response.text
        self.url, self.page = str(response.url), lxml.html.fromstring(response.text)
        if self.page.xpath("//*[@data-poll]"):
            time.sleep(0.05)
            return self.open(self.url)
        return self
