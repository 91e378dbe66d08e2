const VOWEL_PLOT = { width: 320, height: 240, margin: 34 };

/** Places F1 and F2 as a vowel chart does, on logarithmic scales that hold all of `points`. */
function vowelScale(points) {
  const { width, height, margin } = VOWEL_PLOT;
  const share = (formant, hertz) => {
    const [low, high] = [Math.min, Math.max].map((pick) => pick(...points.map((point) => point[formant])));
    return Math.log(hertz / low) / Math.log(high / low);
  };
  return ([f1, f2]) => [
    width - margin - share(1, f2) * (width - 2 * margin),
    margin + share(0, f1) * (height - 2 * margin),
  ];
}

function vowelDrawing({ sound, tokens, usual, targets }) {
  const { width, height } = VOWEL_PLOT;
  const place = vowelScale([...tokens, ...targets.map(([, point]) => point)]);
  const text = ([x, y], words, className = "") => shape("text", { x, y, class: className }, words);
  const dot = ([cx, cy], r, className = "") => shape("circle", { cx, cy, r, class: className });
  const [[x1, y1], [x2, y2]] = [usual, targets.find(([label]) => label === sound)[1]].map(place);
  const label = `Your /${symbol(sound)}/ and its target on a vowel chart`;
  return shape(
    "svg",
    { class: "vowels", width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    shape("rect", { width, height, rx: 8 }),
    text([width / 2, 12], "← tongue forward · tongue back →"),
    text([width / 2, height - 12], "↓ mouth more open"),
    shape("line", { x1, y1, x2, y2 }),
    tokens.map((token) => dot(place(token), 3, "token")),
    dot([x1, y1], 6),
    targets.map(([vowel, point]) => text(place(point), symbol(vowel), vowel === sound ? "target" : "")),
  );
}

/** A weak vowel beside its target. */
function vowelView(chart) {
  const { sound, tract_length: length, pitch } = chart;
  const hear = (vowel) => playServed("vowel", { sound: vowel, length, pitch });
  return element(
    "figure",
    {},
    vowelDrawing(chart),
    element(
      "figcaption",
      {},
      `The dots are your latest tries, and the large one is their middle. The bold /${symbol(sound)}/ is the target ` +
        `for a vocal tract as long as yours, about ${fixed(length, 0)} cm.`,
    ),
    element(
      "p",
      { className: "on-screen" },
      element(
        "button",
        { onclick: () => hear(sound) },
        `▶ Hear /${symbol(sound)}/ in a synthetic voice of your size`,
      ),
    ),
  );
}
