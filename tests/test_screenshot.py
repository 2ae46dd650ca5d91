"""Screenshots and PDFs: what is in them, and that the page is left as it was."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import RUNS_OUT, fails
from harness.pictures import BLUE, GREEN, RED, WHITE, colors, corners

pytestmark = pytest.mark.same_tab

FLAT = "<body style='margin:0'>"
STATE = """[scrollX, scrollY, innerWidth, innerHeight, document.documentElement.clientWidth,
    document.documentElement.outerHTML, ...[...document.querySelectorAll('div')].map(d => [d.scrollTop, d.clientWidth])]"""


def block(color, height, more="", name="x"):
    return f"<div id={name} style='background:#{color};height:{height}px;{more}'></div>"


@pytest.mark.parametrize(
    ("format", "start"), [("png", b"\x89PNG"), ("jpeg", b"\xff\xd8"), ("webp", b"RIFF")]
)
def test_the_viewport_comes_in_each_format(page, format, start):
    tab = page(FLAT + block(RED, 100))
    picture = tab.screenshot(format=format)
    assert picture.data.startswith(start)
    assert (picture.mime_type, picture.scale) == (f"image/{format}", 1)
    assert [picture.width, picture.height] == tab.evaluate("[innerWidth, innerHeight]")
    assert colors(tab, picture, (50, 50), (50, 150)) == [RED, WHITE]


def test_a_background_tab_gives_a_fresh_picture_every_time(page):
    tab = page(FLAT + block(RED, 100))
    for color in [GREEN, BLUE, RED] * 4:
        tab.evaluate(f"x.style.background = '#{color}'")
        assert colors(tab, tab.screenshot(timeout=20), (5, 5)) == [color]
    assert not tab.tabs()[0].active


@pytest.mark.own_tab
@pytest.mark.parametrize("screen", [{}, {"width": 500, "height": 600}])
@pytest.mark.parametrize("area", [{}, {"full_page": True}, {"selector": "#x"}], ids=str)
def test_a_page_that_navigates_meanwhile_gives_a_picture_and_keeps_its_screen(page, area, screen):
    tab = page(FLAT + block(RED, 300, name="a") + block(GREEN, 50) + block(BLUE, 2000, name="b"))
    if screen:
        tab.emulate(**screen)
    size = tab.evaluate("[innerWidth, innerHeight]")
    for delay in (0, 20, 50, 100):
        tab.evaluate(f"window.old = setTimeout(() => location.reload(), {delay})")
        assert tab.screenshot(**area).width
        tab.wait(expression="!window.old && document.readyState === 'complete'")
        picture = tab.screenshot()
        assert [picture.width, picture.height] == size
        assert colors(tab, picture, (5, 5), (5, 320), (5, 400)) == [RED, GREEN, BLUE]


@pytest.mark.parametrize(("height", "format"), [(3000, "png"), (40000, "png"), (40000, "webp")])
def test_the_full_page_is_whole_however_tall(page, height, format):
    scroller = f"<div style='height:100px;overflow:auto'>{block(RED, 200)}</div>"
    tab = page(FLAT + scroller + block(GREEN, height - 200) + block(BLUE, 100))
    tab.scroll(dy=500)
    before = tab.evaluate(STATE)
    picture = tab.screenshot(full_page=True, format=format, timeout=80)
    assert picture.height == pytest.approx(height * picture.scale, abs=1)
    assert (picture.scale == 1) == (format == "png")
    down = [(9, y) for y in range(200, picture.height - 200, 1300)]
    assert colors(tab, picture, (9, 9), *down, (9, -9)) == [RED, *[GREEN] * len(down), BLUE]
    assert tab.evaluate(STATE) == before


def test_a_picture_too_large_for_one_message_is_whole(page, site):
    tab = page(f"""{FLAT}<canvas width=1100 height=16000 style='display:block'></canvas><script>
        const noise = new ImageData(1100, 16000), pixels = new Uint32Array(noise.data.buffer);
        for (let i = 0; i < pixels.length; i++) pixels[i] = Math.random() * 2 ** 24 | 255 << 24;
        document.querySelector("canvas").getContext("2d").putImageData(noise, 0, 0);
        </script>""")
    picture = tab.screenshot("canvas", timeout=180)
    assert (picture.width, picture.height) == (1100, 16000)
    # As base64, that is more than the 64 MiB that the browser sends at once.
    assert picture.file.size > 48 << 20
    png = tab.read_file(picture)
    wrong_pixels = """async (url) => {
        const pen = new OffscreenCanvas(1100, 16000).getContext("2d", {willReadFrequently: true});
        pen.drawImage(await createImageBitmap(await (await fetch(url)).blob()), 0, 0);
        const taken = new Uint32Array(pen.getImageData(0, 0, 1100, 16000).data.buffer);
        return taken.filter((pixel, i) => pixel !== pixels[i]).length;
    }"""
    assert tab.evaluate(wrong_pixels, args=[site.route("/taken.png", lambda _: png)]) == 0


def test_an_element_deep_in_a_scroller_is_shown_and_scrolled_back(page):
    inner = block(RED, 900, name="a") + block(GREEN, 60, "width:80px") + block(RED, 900, name="b")
    tab = page(
        f"{block(BLUE, 2000, name='c')}<div style='height:200px;overflow:auto'>{inner}</div>"
    )
    before = tab.evaluate(STATE)
    picture = tab.screenshot("#x")
    assert (picture.width, picture.height, corners(tab, picture)) == (80, 60, {GREEN})
    assert tab.evaluate(STATE) == before


def test_an_element_taller_than_the_viewport_is_whole(page):
    tab = page(block(RED, 300, name="a") + block(GREEN, 2500, "width:300px;margin:auto"))
    picture = tab.screenshot("#x")
    assert (picture.width, picture.height, corners(tab, picture)) == (300, 2500, {GREEN})


@pytest.mark.parametrize("busy_ms", [0, 700])
def test_an_element_in_nested_cross_site_frames_is_found(page, site, busy_ms):
    slow = f"""<script>addEventListener("scroll", () => {{
        for (const end = Date.now() + {busy_ms}; Date.now() < end; );
    }}, {{once: true}})</script>"""
    inner = site.page(block(RED, 700, name="a") + block(GREEN, 40, "width:100px"))
    middle = site.page(
        f"{slow}{block(BLUE, 900)}"
        f"<iframe style='border:9px solid' src='{site.cross(inner, 'a.localhost')}'>"
    )
    frame = f"<iframe width=500 height=400 style='scale:.5' src='{site.cross(middle)}'></iframe>"
    tab = page(slow + block(BLUE, 3000) + frame)
    picture = tab.screenshot("iframe >> iframe >> #x")
    assert (picture.width, picture.height, corners(tab, picture)) == (50, 20, {GREEN})
    assert (tab.evaluate("scrollY"), tab.evaluate("scrollY", frame="iframe")) == (0, 0)


def frame_of(url, height):
    return f"<iframe height={height} style='border:0;display:block' src='{url}'></iframe>"


@pytest.mark.parametrize(
    ("format", "scrolled"), [("png", 0), ("png", 2200), ("jpeg", 4500), ("webp", 0)]
)
def test_the_full_page_has_cross_site_frames_that_are_out_of_view(page, site, format, scrolled):
    green = site.page(FLAT + block(GREEN, 300))
    nested = site.page(FLAT + block(RED, 1200) + frame_of(site.cross(green, "a.localhost"), 300))
    bars = "".join(
        block(WHITE, 50, f"position:fixed;{side}:0;width:100%") for side in ["top", "bottom"]
    )
    rows = [block(BLUE, 1000), frame_of(site.cross(green), 300)] * 2
    rows += [block(BLUE, 1000), frame_of(site.cross(nested), 1500), block(BLUE, 1000)]
    tab = page(f"{FLAT}<style>html {{ scroll-behavior: smooth }}</style>{bars}{''.join(rows)}")
    tab.evaluate("top => scrollTo({top, behavior: 'instant'})", args=[scrolled])
    before = tab.evaluate(STATE)
    picture = tab.screenshot(full_page=True, format=format)
    assert (picture.mime_type, picture.height) == (f"image/{format}", 6100)
    bottom = scrolled + before[3]
    expected = dict.fromkeys([980, 1320, 2280, 2620, 3580, 5120, 6080], BLUE)
    expected |= dict.fromkeys([1020, 1280, 2320, 2580, 4820, 5080], GREEN) | {3620: RED, 4780: RED}
    in_bars = [
        y for y in expected if scrolled - 20 < y < scrolled + 70 or bottom - 70 < y < bottom + 20
    ]
    expected = {y: expected[y] for y in expected if y not in in_bars}
    expected |= {scrolled + 25: WHITE, bottom - 25: WHITE}
    seen = colors(tab, picture, *[(100, y) for y in expected])
    assert dict(zip(expected, seen, strict=True)) == expected
    assert tab.evaluate(STATE) == before


@pytest.mark.parametrize("selector", ["", "iframe", "iframe >> rect"])
def test_a_cross_site_frame_that_is_not_html_is_in_the_picture(page, site, selector):
    svg = "<svg xmlns='http://www.w3.org/2000/svg'><rect width='99' height='99' fill='#0f0'/></svg>"
    url = site.cross(site.route("/picture.svg", lambda _: svg))
    tab = page(FLAT + block(BLUE, 2000) + frame_of(url, 100))
    picture = tab.screenshot(selector, full_page=not selector)
    assert colors(tab, picture, (50, -50)) == [GREEN]


def test_a_long_page_with_many_cross_site_frames_is_whole(tab, site):
    # With this many captures, Chrome sits on some until their area is repainted.
    tab.navigate(site.url("/python-doc/library/json.html"))
    add_frames = """async (src) => {
        const places = [...document.querySelectorAll(".body p")].filter((_, i) => i % 10 === 5);
        const frames = places.map(() => Object.assign(document.createElement("iframe"), {src}));
        frames.forEach((frame, i) => places[i].after(frame));
        await Promise.all(frames.map((frame) => new Promise((loaded) => frame.onload = loaded)));
        document.documentElement.style.scrollbarWidth = "none";
        return frames.map((frame) => frame.getBoundingClientRect()).map(({x, y}) => [x + 50, y + 50]);
    }"""
    points = tab.evaluate(add_frames, args=[site.cross(site.page(FLAT + block(GREEN, 300)))])
    picture = tab.screenshot(full_page=True, timeout=120)
    assert len(points) > 15
    assert colors(tab, picture, *points) == [GREEN] * len(points)


def assert_picture_and_click_agree(tab):
    picture = tab.screenshot()
    inside, outside = [(int(x * picture.scale), int(x * picture.scale)) for x in (210, 225)]
    assert colors(tab, picture, inside, outside) == [GREEN, WHITE]
    tab.click(point={"x": inside[0] / picture.scale, "y": inside[1] / picture.scale})
    assert tab.evaluate("window.hit") == "x"
    element = tab.screenshot("#x")
    assert element.width == pytest.approx(20 * element.scale, abs=1.5)
    assert colors(tab, element, (2, 2), (-3, -3)) == [GREEN, GREEN]
    whole = tab.screenshot(full_page=True)
    assert colors(tab, whole, (int(210 * whole.scale),) * 2, (5, -5)) == [GREEN, BLUE]
    return picture.scale


TARGET = (
    "<body style='margin:0' onclick='hit = event.target.id'>"
    + block(WHITE, 3000, name="a")
    + block(BLUE, 50, name="b")
    + block(GREEN, 20, "width:20px;position:absolute;left:200px;top:200px")
)


@pytest.mark.parametrize("mobile", [False, True])
@pytest.mark.own_tab
def test_coordinates_agree_with_click_on_an_emulated_screen(page, mobile):
    tab = page(TARGET)
    screen = {"width": 490, "height": 700, "deviceScaleFactor": 2, "mobile": mobile}
    tab.command("Emulation.setDeviceMetricsOverride", screen)
    assert assert_picture_and_click_agree(tab) == pytest.approx(1 if mobile else 2)


def test_coordinates_agree_with_click_when_zoomed_on_a_dense_screen(rig, site):
    own = rig()
    preferences = own.home / "profiles/zoomed/data/Default/Preferences"
    preferences.parent.mkdir(parents=True)
    # Chrome zooms by 1.2 to the power of the level.
    preferences.write_text('{"partition": {"default_zoom_level": {"x": 1.0}}}')
    own.launch("--force-device-scale-factor=1.5", profile="zoomed")
    tab = own.connect()
    tab.navigate(site.page(TARGET))
    assert assert_picture_and_click_agree(tab) == pytest.approx(1.8)


def test_refs_are_drawn_in_every_frame_under_a_strict_policy_and_then_removed(tab, site):
    strict = {"Content-Security-Policy": "default-src 'none'; frame-src *"}
    inner = site.route("/inner", "<!doctype html><br><button>In</button>", headers=strict)
    html = f"<!doctype html><br><button>Out</button><iframe src='{site.cross(inner)}'></iframe>"
    tab.navigate(site.route("/outer", html, headers=strict))
    before = tab.evaluate(STATE)
    boxes = [tab.inspect(selector).box for selector in ("button", "iframe >> button")]
    edges = [(round(box.x + box.width / 2), round(box.y + box.height)) for box in boxes]
    assert colors(tab, tab.screenshot(refs=True), *edges) == ["d06", "d06"]
    assert "d06" not in colors(tab, tab.screenshot(), *edges)
    assert tab.evaluate(STATE) == before


def test_refs_are_made_only_for_the_controls_that_a_picture_can_show(page):
    far = "<div id=tall><button>Near</button>" + block(WHITE, 3000) + "<button>Far</button><p>End"
    tab = page(far + "</div>")
    tab.screenshot(refs=True)
    near, made_next = (int(tab.find(it).matches[0].ref[1:]) for it in ("text=Near", "#tall"))
    assert made_next == near + 1
    box = tab.inspect("text=Far").box
    edge = (round(box.x + box.width / 2), round(box.y + box.height))
    assert colors(tab, tab.screenshot(refs=True, full_page=True), edge) == ["d06"]


def test_pictures_taken_at_once_do_not_spoil_each_other(page):
    tab = page(FLAT + block(RED, 50, name="a") + block(WHITE, 2000) + block(BLUE, 50, name="b"))
    with ThreadPoolExecutor() as pool:
        pictures = list(pool.map(tab.screenshot, ["#a", "#b"] * 3))
    assert [corners(tab, picture) for picture in pictures] == [{RED}, {BLUE}] * 3


NOISE = """<body style='margin:0'><canvas width=1000 height=%d></canvas><script>
const canvas = document.querySelector('canvas'), image = new ImageData(1000, canvas.height);
image.data.forEach((_, i) => image.data[i] = i %% 4 == 3 ? 255 : Math.random() * 256);
canvas.getContext('2d').putImageData(image, 0, 0)</script>"""


def test_a_picture_too_large_for_a_reply_goes_to_a_file(page):
    tab = page(NOISE % 2000)
    picture = tab.screenshot(full_page=True)
    assert (picture.data, picture.file.mime_type) == (b"", "image/png")
    assert len(tab.read_file(picture.file)) == picture.file.size > 4 << 20


def test_an_observed_picture_makes_room_for_the_result(page):
    tab = page(NOISE % 1000)
    small = tab.hover("canvas", observe="screenshot").observation.screenshot
    assert small.data.startswith(b"\x89PNG")
    both = tab.screenshot("canvas", observe="screenshot")
    assert both.data
    assert both.observation.screenshot.file.size


def test_a_request_that_makes_no_sense_is_refused(page):
    tab = page("<p hidden>Gone</p>")
    with fails("INVALID_REQUEST", "not both"):
        tab.screenshot("p", full_page=True)
    with fails("INVALID_REQUEST", "1 to 100"):
        tab.screenshot(format="jpeg", quality=101)
    with fails("INVALID_REQUEST", "JPEG"):
        tab.screenshot(quality=50)
    with fails("TIMEOUT", "not visible"):
        tab.screenshot("p", timeout=RUNS_OUT)
    with fails("INVALID_REQUEST", "Letter"):
        tab.pdf(paper="B9")
    for pages in ("x", "9"):
        with fails("INVALID_REQUEST", "1-3,5"):
            tab.pdf(pages=pages)


def page_sizes(printed):
    boxes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", printed.data)
    return [(round(float(width) / 72), round(float(height) / 72)) for width, height in boxes]


def test_a_pdf_has_the_paper_and_the_pages_that_were_asked_for(page):
    tab = page("<style>@page {size: 5in 7in} p {break-after: page}</style><p>1<p>2<div>3</div>")
    assert page_sizes(tab.pdf()) == [(5, 7)] * 3
    assert page_sizes(page("<p style='break-after:page'>1<p>2").pdf(paper="a4")) == [(8, 12)] * 2
    assert page_sizes(tab.pdf(paper="Tabloid", landscape=True, pages="2")) == [(17, 11)]
