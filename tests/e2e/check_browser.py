"""`make test-browser`: the HTML plan is drawn, and answers a reviewer's clicks, in Chromium."""

import html
import json
import re
import subprocess

from support import nodes
from support.manifests import graph
from support.objects import item, manifest
from support.waiting import DEADLINE_SECONDS

HOSTILE = '</script><img src=x onerror="document.body.remove()">'

# `press` clicks whatever is on top at the middle of an element, as a pointer would.
TOOLS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((it) => it.innerText);
const box = (name) => all("#canvas button").find((it) => it.title === name);
function press(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  document.elementFromPoint(x + width / 2, y + height / 2).click();
}
function enter(selector, value, event) {
  Object.assign(find(selector), { value }).dispatchEvent(new Event(event));
  return texts("#changes strong");
}
function fits() {
  const frame = find("#viewport").getBoundingClientRect();
  return all("#canvas button").map((it) => it.getBoundingClientRect())
    .every((it) => it.left >= frame.left && it.right <= frame.right && it.bottom <= frame.bottom);
}
"""


def visit(stackctl, page, steps):
    """Runs the body of a function in the page, and gives what that returns."""
    visitor = (
        f"<script>{{{TOOLS} const seen = (() => {{{steps}}})();"
        'add(document.body, "output").textContent = JSON.stringify(seen);}</script>'
    )
    file = stackctl.folder / stackctl.write("plan.html", page + visitor)
    browser = subprocess.run(
        [
            "chromium",
            "--headless",
            "--no-sandbox",  # it has none as root, or in most containers
            "--disable-gpu",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--window-size=1600,900",
            "--dump-dom",
            file.as_uri(),
        ],
        env=stackctl.environment,
        capture_output=True,
        text=True,
        timeout=DEADLINE_SECONDS,
    )
    found = re.search(r"<output>(.*)</output>", browser.stdout)
    assert found, browser.stderr
    return json.loads(html.unescape(found[1]))


def edited_page(stackctl):
    def jobs(delay):
        return nodes.queue("jobs", delaySeconds=delay, tags={"role": "${app.status.roleID}"})

    app, old = nodes.role("app"), nodes.role("old", name="old", description="a")
    stackctl.apply(graph("s", app, jobs("5"), old, nodes.table()))
    anyone = nodes.policy_text(Principal="*", Action="sts:AssumeRole")
    new = nodes.role(
        "new", name="new", description="${jobs.status.queueURL}", assumeRolePolicyDocument=anyone
    )
    wanted = graph("s", app, jobs("10"), new, nodes.role("old", name="old", description=HOSTILE))
    return stackctl("plan", wanted, "-o", "html").stdout


def test_the_list_has_dangerous_changes_first_and_can_be_searched_and_filtered(stackctl, cloud):
    seen = visit(
        stackctl,
        edited_page(stackctl),
        """return {
          order: texts("#changes strong"), marks: texts("mark"), risks: texts("#risks summary"),
          text: find("#list").innerText, places: texts("#places li"),
          searched: enter("#search", "DELAYSECONDS jobs", "input"),
          cleared: enter("#search", "", "input"),
          dangerous: enter("#filter", "Dangerous", "change"),
          unchanged: enter("#filter", "unchanged", "change"),
        };""",
    )
    assert seen["order"][:2] == seen["dangerous"] == ["table", "new"]
    assert sorted(seen["order"]) == sorted(seen["cleared"]) == ["jobs", "new", "old", "table"]
    assert seen["marks"][:2] == ["loses data", "becomes public"]
    assert seen["risks"][:2] == ["Loses data (1)", "Becomes public (1)"]
    assert (seen["searched"], seen["unchanged"]) == (["jobs"], ["app"])
    assert json.dumps(HOSTILE) in seen["text"]
    assert seen["places"] == ["default/s in account 123456789012, region us-west-2"]


def test_each_node_has_its_place_and_colour_and_shows_its_changes(stackctl, cloud):
    seen = visit(
        stackctl,
        edited_page(stackctl),
        """press(find("#show-graph"));
        return Object.fromEntries(all("#canvas button").map((button) => {
          press(button);
          return [button.title, {
            label: button.innerText, left: button.getBoundingClientRect().left,
            colour: getComputedStyle(button).borderLeftColor, panel: find("aside").innerText,
            edges: find(".near").getAttribute("d").split("M").length - 1,
          }];
        }));""",
    )
    assert seen["app"]["left"] < seen["jobs"]["left"] < seen["new"]["left"]
    assert len({seen[node]["colour"] for node in ("app", "jobs", "new")}) == 3
    assert seen["jobs"]["colour"] == seen["old"]["colour"]
    assert seen["app"]["label"] == "app\nunchanged · Role"
    assert 'spec.delaySeconds: "5" -> "10"' in seen["jobs"]["panel"]
    assert "delaySeconds" not in seen["new"]["panel"]
    assert json.dumps(HOSTILE) in seen["old"]["panel"]
    assert (seen["old"]["edges"], seen["jobs"]["edges"]) == (0, 2)


def test_a_thousand_nodes_fold_fit_zoom_and_keep_their_names(stackctl, cloud):
    stem = "a-name-that-differs-from-its-siblings-only-at-the-end-"
    queues = nodes.queue(
        "queues", queueName=stem + "${string(i)}", forEach=[{"i": "${lists.range(1000)}"}]
    )
    queues["template"]["metadata"]["name"] = stem + "${string(i)}"
    zones = {"zones": ["us-west-2a", "us-west-2b"]}
    network = item("net", manifest("kro.run/v1alpha1/Network", "main", spec=zones))
    seen = visit(
        stackctl,
        stackctl("plan", graph("s", network, queues), "-o", "html").stdout,
        """const seen = { rows: all("#changes details").length };
        press(find("#show-graph"));
        seen.folded = texts("#canvas button");
        press(box("net"));
        seen.opened = all("#canvas button").map((it) => it.title);
        press(find("#unfold"));
        const buttons = all("#canvas button");
        seen.names = new Set(texts("#canvas strong")).size;
        seen.clipped = buttons.filter((it) => it.scrollWidth > it.clientWidth).length;
        seen.fits = fits();
        const width = buttons[0].getBoundingClientRect().width;
        press(find("#zoom-in"));
        seen.zoom = buttons[0].getBoundingClientRect().width / width;
        seen.fitsZoomed = fits();
        press(find("#fit"));
        seen.fitsAgain = fits();
        seen.found = enter("#search", "end-999", "input");
        seen.lit = all("#canvas button:not(.passed-over)").length;
        return seen;""",
    )
    assert seen["rows"] == seen["names"] > 1000
    assert "queues\n1000 nodes · 1000 to change" in seen["folded"]
    assert len(seen["folded"]) == 2
    assert {"net/vpc", "net/publicSubnets", "queues"} <= set(seen["opened"])
    assert (seen["clipped"], seen["fits"], seen["fitsZoomed"], seen["fitsAgain"]) == (
        0,
        True,
        False,
        True,
    )
    assert round(seen["zoom"], 1) == 1.4
    assert (seen["found"], seen["lit"]) == ([f"queues[{stem}999]"], 1)
