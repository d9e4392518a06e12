"""The map of a torus."""

from browser_test import SCENARIOS, BrowserCase

# JavaScript that moves the pointer over the map row by row, and returns where it first finds each
# device.
PLACES = """
const canvas = document.querySelector(".map canvas");
const { left, top, width, height } = canvas.getBoundingClientRect();
const places = {};
for (let y = 0; y < height; y += 4) {
  for (let x = 0; x < width; x += 4) {
    canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: left + x, clientY: top + y }));
    if (canvas.title) places[canvas.title.split(":")[0]] ??= [x, y];
  }
}
return places;
"""


class TorusTest(BrowserCase):
    def test_torus_is_drawn_as_its_grid(self):
        self.open_report("run", SCENARIOS / "torus.toml")
        places = self.browser.execute_script(PLACES)
        self.assertEqual(len(places), 2 * 15)
        columns = sorted({places[f"switch{index}"][0] for index in range(15)})
        rows = sorted({places[f"switch{index}"][1] for index in range(15)})
        for index in range(15):
            self.assertEqual(places[f"switch{index}"], [columns[index % 5], rows[index // 5]])
