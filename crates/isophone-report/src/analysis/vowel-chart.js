/* The vowel chart that can be pointed at and played. Its means, ellipses and paths come ready in `vowels-N`. */

const CHART = { width: 680, height: 560, left: 58, top: 12, right: 14, bottom: 46 };
const SCALES = { hertz: "Hz", lobanov: "Lobanov", nearey: "Nearey" };
const ELLIPSE_CORNERS = 48;
/** The share of tokens at each end of an axis that may fall outside it. */
const STRAY_SHARE = 0.005;

function outlineOf({ mean, ellipse }) {
  if (!ellipse) return [];
  const [a, b] = ellipse;
  return Array.from({ length: ELLIPSE_CORNERS + 1 }, (_, corner) => {
    const angle = (2 * Math.PI * corner) / ELLIPSE_CORNERS;
    return mean.map((centre, axis) => centre + a[axis] * Math.cos(angle) + b[axis] * Math.sin(angle));
  });
}

/** The vowels and tokens that one speaker or group shows, given the picked names. */
function layerOf({ name, data }, scale, picked) {
  const column = Object.keys(SCALES).indexOf(scale);
  const vowels = data.charts[column]
    .filter((vowel) => picked.includes(vowel.name) || vowel.prominence !== "onrequest")
    .map((vowel) => ({
      ...vowel,
      isFull: picked.length ? picked.includes(vowel.name) : vowel.prominence === "full",
    }));
  const tokens = data.tokens.flatMap(([vowel, word, positions, isSuspect, sound]) => {
    const owner = vowels.find(({ sources, isFull }) => isFull && sources.includes(vowel));
    const link = sound && data.links[sound[0]];
    return owner ? { owner, word, at: positions[column], hertz: positions[0], isSuspect, link, sound } : [];
  });
  return { name, vowels, tokens };
}

/** From F1 and F2 to pixels, with round values for the ticks. Both axes run backward. */
function axesFor(layers) {
  const shapes = layers.flatMap(({ vowels }) =>
    vowels.flatMap((vowel) => [vowel.mean, ...(vowel.isFull ? [...outlineOf(vowel), ...vowel.path] : [])]),
  );
  const ends = [
    [CHART.top, CHART.height - CHART.bottom],
    [CHART.width - CHART.right, CHART.left],
  ];
  return ends.map(([from, to], axis) => {
    const tokens = layers.flatMap((layer) => layer.tokens.map(({ at }) => at[axis])).sort((a, b) => a - b);
    const strays = Math.floor(STRAY_SHARE * tokens.length);
    const values = [...shapes.map((point) => point[axis]), ...tokens.slice(strays, tokens.length - strays)];
    const margin = 0.06 * (Math.max(...values) - Math.min(...values)) || 1;
    const [low, high] = [Math.min(...values) - margin, Math.max(...values) + margin];
    const power = 10 ** Math.floor(Math.log10((high - low) / 8));
    const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 8);
    const ticks = [];
    for (let count = Math.ceil(low / step); count * step <= high; count++) ticks.push(count * step);
    // A stray token stays at the edge, where it can still be heard.
    const share = (value) => Math.min(1, Math.max(0, (value - low) / (high - low)));
    return { ticks, pixel: (value) => from + (to - from) * share(value) };
  });
}

function drawAxes([f1, f2], unit) {
  const [right, bottom] = [CHART.width - CHART.right, CHART.height - CHART.bottom];
  const number = (value) => String(Number(value.toPrecision(6))).replace("-", "−");
  const middle = (CHART.top + bottom) / 2;
  return shape(
    "g",
    { class: "axes" },
    f1.ticks.flatMap((value) => [
      shape("path", { d: `M${CHART.left} ${f1.pixel(value)}H${right}` }),
      shape("text", { x: CHART.left - 18, y: f1.pixel(value) }, number(value)),
    ]),
    f2.ticks.flatMap((value) => [
      shape("path", { d: `M${f2.pixel(value)} ${CHART.top}V${bottom}` }),
      shape("text", { x: f2.pixel(value), y: bottom + 12 }, number(value)),
    ]),
    shape("text", { x: (CHART.left + right) / 2, y: bottom + 34 }, `F2${unit}`),
    shape("text", { transform: `translate(10 ${middle})rotate(-90)` }, `F1${unit}`),
  );
}

function playToken({ link, sound }) {
  if (link) listen(link, sound[1], sound[2]);
}

function drawToken(token, place, colour, caption) {
  const [cx, cy] = place(token.at);
  const [f1, f2] = token.hertz.map((value) => Number(value.toPrecision(4)));
  const text = `${token.word || token.owner.name}: ${token.owner.name}, F1 ${f1}, F2 ${f2}${token.isSuspect ? ", suspect" : ""}`;
  const kind = `token${token.isSuspect ? " suspect" : ""}${token.link ? " playable" : ""}`;
  const dot = shape("circle", { cx, cy, r: 3.5, class: kind, color: colour }, shape("title", {}, text));
  dot.onpointerenter = () => caption.replaceChildren(text);
  dot.onclick = () => playToken(token);
  return dot;
}

function drawOutline(vowel, place, colour, isDashed) {
  const line = (points, kind) =>
    shape("path", { d: `M${points.map(place).join("L")}`, class: `${kind}${isDashed ? " dashed" : ""}` });
  const parts = vowel.ellipse ? [line(outlineOf(vowel), "ellipse")] : [];
  if (vowel.path.length > 2) {
    const [[fromX, fromY], , [x, y]] = vowel.path.slice(-3).map(place);
    const turn = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
    const head = { d: "M9 0L-1 4V-4z", class: "head", transform: `translate(${x} ${y})rotate(${turn})` };
    parts.push(line(vowel.path, "glide"), shape("path", head));
  }
  return shape("g", { color: colour }, parts);
}

/** A vowel's name, moved down past any that it would cover. It plays the vowel's tokens in turn. */
function drawName(vowel, text, [x, mean], taken, tokens) {
  let y = mean;
  const covers = (other) =>
    Math.abs(other.y - y) < 16 && Math.abs(other.x - x) < 5.5 * (other.length + text.length);
  while (taken.some(covers)) y += 4;
  taken.push({ x, y, length: text.length });
  const summary = `${text}: mean of ${vowel.count}`;
  const name = shape(
    "text",
    { x, y, class: vowel.isFull ? "name" : "name faint" },
    text,
    shape("title", {}, summary),
  );
  if (tokens.length) {
    let turn = 0;
    name.onclick = () => playToken(tokens[turn++ % tokens.length]);
    name.onkeydown = (event) => event.key === "Enter" && name.onclick();
    for (const [key, value] of Object.entries({ tabindex: 0, role: "button" })) name.setAttribute(key, value);
  }
  return shape("g", {}, y === mean ? [] : shape("circle", { cx: x, cy: mean, r: 2.5, class: "head" }), name);
}

function drawChart(layers, { unit, inIpa, colours, caption }) {
  const axes = axesFor(layers);
  const place = ([f1, f2]) => [axes[1].pixel(f2).toFixed(1), axes[0].pixel(f1).toFixed(1)].map(Number);
  const [dots, outlines, names, taken] = [[], [], [], []];
  layers.forEach(({ vowels, tokens }, side) => {
    vowels.forEach((vowel, number) => {
      const colour = colours[layers.length > 1 ? side : number % colours.length];
      const own = tokens.filter((token) => token.owner === vowel);
      const playable = own.filter((token) => token.link);
      const name = drawName(vowel, inIpa ? vowel.ipa : vowel.name, place(vowel.mean), taken, playable);
      if (layers.length > 1) name.setAttribute("color", colour);
      names.push(name);
      dots.push(...own.map((token) => drawToken(token, place, colour, caption)));
      if (vowel.isFull) outlines.push(drawOutline(vowel, place, colour, side > 0));
    });
  });
  const label = `Vowel chart of ${layers.map((layer) => layer.name).join(" and ")}`;
  const frame = {
    class: "paper",
    viewBox: `0 0 ${CHART.width} ${CHART.height}`,
    role: "group",
    "aria-label": label,
  };
  return shape("svg", frame, drawAxes(axes, unit), dots, outlines, names);
}

/** Fills `host` with a chart and its menus. Returns a function that shows some `{ name, data }` in it. */
function vowelChart(host, colours, firstScale) {
  const menu = (name) => element("select", { name, autocomplete: "off", onchange: () => draw() });
  const [scale, names, first, second] = ["scale", "names", "first", "second"].map(menu);
  const fill = (select, options, wanted) => {
    select.replaceChildren(...options.map(([value, text]) => element("option", { value }, text)));
    select.value = options.some(([value]) => value === wanted) ? wanted : options[0][0];
  };
  fill(names, Object.entries({ labels: "Labels", ipa: "IPA" }));
  const labelled = (text, select) => element("label", {}, `${text} `, select);
  const menus = [
    labelled("Units", scale),
    labelled("Names", names),
    labelled("Pick out", first),
    labelled("and", second),
  ];
  const [picture, caption] = [element("div"), element("p", { className: "muted pointed" })];
  host.prepend(element("div", { className: "controls" }, menus), picture, caption);
  let shown = [];

  function draw() {
    const picked = [first.value, second.value].filter(Boolean);
    const layers = shown.map((one) => layerOf(one, scale.value, picked));
    const unit = scale.value === "hertz" && !shown[0].data.isInHertz ? "" : ` (${SCALES[scale.value]})`;
    picture.replaceChildren(drawChart(layers, { unit, inIpa: names.value === "ipa", colours, caption }));
    const key = ({ name }, side) =>
      element(
        "span",
        {},
        element("span", { className: "swatch", style: `color: ${colours[side]}` }),
        `${name}${side ? " (dashed)" : " "}`,
      );
    caption.replaceChildren(...(layers.length > 1 ? layers.map(key) : []));
  }

  return (wanted) => {
    shown = wanted.filter(({ data }) => data?.charts[0].length);
    host.hidden = !shown.length;
    if (host.hidden) return;
    const units = Object.entries({ ...SCALES, hertz: shown[0].data.isInHertz ? "Hz" : "As given" });
    const possible = units.filter((_, column) => shown.every(({ data }) => data.charts[column].length));
    fill(scale, possible, scale.value || firstScale);
    const vowels = [
      ...new Set(shown.flatMap(({ data }) => data.charts[0].map((vowel) => vowel.name))),
    ].sort();
    for (const select of [first, second])
      fill(select, [["", "–"], ...vowels.map((name) => [name, name])], select.value);
    draw();
  };
}
