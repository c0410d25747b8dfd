"""The labelling screen, as a person uses it."""

import json
import re
import uuid

from playwright.sync_api import expect

from tests.server import eventually

# Bars stand between clauses.
ARTICLE = (
    "Морфема — это часть слова, |которая имеет значение. |Мы записали сорок рассказов |и разметили в них паузы. "
    "|Оказалось, |что паузы длиннее в начале речи. |Этот вывод требует проверки."
)


def clauses(barred):
    text, found = "", []
    for part in barred.split("|"):
        found.append({"start": len(text), "end": len(text) + len(part.rstrip())})
        text += part
    return {"text": text, "split": "train", "clauses": found}


def texts(count):
    return [{"text": f"В тетради номер {n} записана сказка.", "split": "train"} for n in range(count)]


def imported(server, records, preset="actions"):
    """The slug of a new project."""
    slug = uuid.uuid4().hex[:8]
    source = server.home / f"{slug}.jsonl"
    source.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    server.klauza("import", slug, source, *(["--preset", preset] if preset else []))
    return slug


class Screen:
    def __init__(self, page, slug):
        self.page, self.slug = page, slug
        self.earlier = {item["unit"] for item in self.answered()}
        page.context.set_default_timeout(10_000)

    def queue(self):
        self.page.goto(f"/projects/{self.slug}/label/")
        self.page.wait_for_selector(".current")
        return self

    def read(self, at=0):
        listed = re.findall(r"/documents/(\d+)/", self.page.request.get(f"/projects/{self.slug}/").text())
        self.page.goto(f"/projects/{self.slug}/documents/{min(map(int, listed))}/?at={at}")
        self.page.wait_for_selector(".current")
        return self

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    @property
    def current(self):
        return " ".join(self.page.locator(".current").all_text_contents())

    def shows(self, text):
        eventually(lambda: self.current == text, 5)

    def saved(self):
        expect(self.page.locator("#saving")).to_have_attribute("data-state", "saved", timeout=15000)

    def answered(self):
        return self.page.request.get(f"/api/projects/{self.slug}/answers/?limit=100").json()["items"]

    def answers(self):
        """What the server got from this test, by the unit's text, once the page says that all is saved."""
        self.saved()
        return {item["text"]: item["answer"] for item in self.answered() if item["unit"] not in self.earlier}

    def labels(self):
        return {text: a["labels"] if a["state"] == "labelled" else a["state"] for text, a in self.answers().items()}

    def box(self, fragment):
        """Where some characters of the passage are on screen."""
        return self.page.evaluate(
            """(fragment) => {
              const nodes = document.createTreeWalker(document.getElementById("passage"), NodeFilter.SHOW_TEXT);
              while (!nodes.nextNode().data.includes(fragment));
              const range = new Range(), at = nodes.currentNode.data.indexOf(fragment);
              range.setStart(nodes.currentNode, at);
              range.setEnd(nodes.currentNode, at + fragment.length);
              const { left, right, top, bottom } = range.getBoundingClientRect();
              return { left, right, y: (top + bottom) / 2 };
            }""",
            fragment,
        )
