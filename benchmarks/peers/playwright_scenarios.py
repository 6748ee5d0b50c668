"""The example app's six scenarios in Playwright.

Arguments: the Chromium, how many copies of each scenario, and `each` or `shared` for the browser's starts.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time

from playwright.sync_api import expect, sync_playwright

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def add(page, title):
    page.get_by_label("Title").fill(title)
    page.get_by_role("button", name="Add").click()


def see(page, text):
    expect(page.get_by_text(text)).to_be_visible()


def happy(page):
    see(page, "0 to buy")
    add(page, "milk")
    see(page, "Added milk")
    see(page, "1 to buy")


def remove(page):
    page.get_by_label("Title").fill("milk")
    page.keyboard.press("Enter")
    page.get_by_role("listitem").filter(has_text="milk").get_by_role("button", name="Remove").click()
    see(page, "Removed milk")
    expect(page.get_by_role("listitem")).to_have_count(0)


def empty(page):
    with page.expect_response(lambda response: response.status == 422):
        page.get_by_role("button", name="Add").click()
    see(page, "Give the item a title")


def offline(page):
    page.route("**/api/items", lambda route: route.abort())
    add(page, "milk")
    see(page, "The list is out of reach")


def long_title(page):
    add(page, "<b>Donaudampfschifffahrtsgesellschaftskapitänsmützenabzeichenpolitur</b>")
    see(page, "Added <b>Donau")


def home(page):
    see(page, "Shopping list")


def play(browser, url, steps, device, folder):
    context = browser.new_context(**device)
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(url)
    steps(page)
    page.screenshot(path=f"{folder}/{steps.__name__}.png", full_page=True)
    assert not errors
    context.close()


def main(chromium, copies, starts):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    env = os.environ | {"PORT": str(port)}
    server = subprocess.Popen(["python3", "server.py"], env=env, stderr=subprocess.DEVNULL)
    try:
        with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
            browser = None
            six = (long_title, empty, offline, happy, remove, home)
            for steps in [each for each in six for _ in range(int(copies))]:
                flags = ["--disable-gpu", "--disable-quic", os.environ["AGENT_BROWSER_ARGS"]]
                browser = browser or playwright.chromium.launch(executable_path=chromium, args=flags)
                while not listening(port):
                    time.sleep(0.02)
                device = PHONE if steps in (long_title, remove) else DESKTOP
                play(browser, f"http://localhost:{port}/", steps, device, folder)
                if starts == "each":
                    browser.close()
                    browser = None
    finally:
        server.kill()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


main(*sys.argv[1:])
