/** The drawings whose scale depends on what the reader has chosen. */

const PLOT = { row: 16, letter: 7.5, width: 340, margin: 12, axis: 42 };
const MOST_TICKS = 5;

/** Round values from zero to `reach`. */
function ticksTo(reach) {
  const power = 10 ** Math.floor(Math.log10(reach / MOST_TICKS));
  const step = power * [1, 2, 5, 10].find((factor) => reach / (factor * power) <= MOST_TICKS);
  return Array.from({ length: Math.floor(reach / step) + 1 }, (_, count) =>
    Number((count * step).toPrecision(3)),
  );
}

/** A drawing with a named row for each of `names`, over an axis from zero. `draw` gets the scales. */
function rowPlot({ label, names, notes = [], reach, axis }, draw) {
  const { row, letter, margin } = PLOT;
  const room = (texts) => margin + letter * Math.max(0, ...texts.map((text) => text.length));
  const [left, bottom] = [room(names) + margin, row * names.length + margin];
  const [x, y] = [(value) => left + (PLOT.width * value) / reach, (place) => margin + row * place];
  const [width, height] = [x(reach) + room(notes) + margin, bottom + PLOT.axis];
  const text = (at, down, words, anchor) =>
    shape("text", { x: at, y: down, "text-anchor": anchor }, `${words}`);
  return shape(
    "svg",
    {
      class: "paper plot",
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": label,
    },
    shape("path", {
      d: `M${left} ${bottom}H${x(reach)}${ticksTo(reach)
        .map((tick) => `M${x(tick)} ${bottom}v4`)
        .join("")}`,
    }),
    ticksTo(reach).map((tick) => text(x(tick), bottom + 13, tick, "middle")),
    text(x(reach / 2), bottom + 31, axis, "middle"),
    names.map((name, place) => text(left - 6, y(place), name, "end")),
    notes.map((note, place) => text(x(reach) + margin, y(place), note, "start")),
    draw(x, y, bottom),
  );
}

/** A phone tree on an axis that runs to `reach`, so that two can be compared. */
function treePlot(name, { phones, rows, merges }, reach) {
  const frame = { label: `Phone tree of ${name}`, names: phones, reach, axis: "Ward linkage distance" };
  return rowPlot(frame, (x, y) => {
    const nodes = rows.map((place) => [x(0), y(place)]);
    return merges.map(({ children, height }) => {
      const [first, second] = children.map((child) => nodes[child]);
      nodes.push([x(height), (first[1] + second[1]) / 2]);
      return shape("path", { d: `M${first}H${x(height)}V${second[1]}H${second[0]}` });
    });
  });
}

/** Contrasts with their intervals, the threshold, and each one's tokens and verdict. Rows have a `name` and a `colour`. */
function contrastPlot(label, rows) {
  const notes = rows.map(({ tokens, verdict }) => `${verdict} (${tokens.join(", ")})`);
  const frame = { label, names: rows.map((row) => row.name), notes, reach: reachOf(rows), axis: index.unit };
  return rowPlot(frame, (x, y, bottom) => [
    ...(index.threshold
      ? [shape("path", { class: "threshold", d: `M${x(index.threshold)} 0V${bottom}` })]
      : []),
    ...rows.flatMap(({ distance, low, high, colour }, place) => [
      ...(Number.isNaN(low)
        ? []
        : [shape("path", { d: `M${x(low)} ${y(place)}H${x(high)}`, color: colour })]),
      shape("circle", { cx: x(distance), cy: y(place), r: 3.5, fill: colour }),
    ]),
  ]);
}

/** The axis of a table's column of intervals. */
function intervalAxis(reach) {
  const tick = (value) => element("span", { style: `left: ${(100 * value) / reach}%` }, `${value}`);
  return element("div", { className: "interval ticks" }, ticksTo(reach).map(tick));
}

function intervalBar({ distance, low, high }, reach, colour) {
  const percent = (value) => `${(100 * value) / reach}%`;
  return element(
    "div",
    { className: "interval", style: `color: ${colour}` },
    index.threshold &&
      element("span", { className: "threshold", style: `left: ${percent(index.threshold)}` }),
    !Number.isNaN(low) &&
      element("span", { className: "bar", style: `left: ${percent(low)}; width: ${percent(high - low)}` }),
    element("span", { className: "dot", style: `left: ${percent(distance)}` }),
  );
}
