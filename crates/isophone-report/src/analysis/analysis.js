const index = readData("index");
const entities = [...index.speakers, ...index.groups];
const byId = (id) => document.getElementById(id);
const DIFFERENCES_SHOWN = 8;

const profiles = new Map();
function profileOf(entity) {
  if (!profiles.has(entity)) {
    const profile = readData(`profile-${entity}`);
    profiles.set(entity, { ...profile, places: new Map(profile.pairs.map((pair, place) => [pair, place])) });
  }
  return profiles.get(entity);
}

/** A speaker's numbers for two phones, or null if they have none. */
function contrastOf(entity, phoneA, phoneB) {
  const profile = profileOf(entity);
  const [first, second] = [phoneA, phoneB].map((phone) => profile.phones.indexOf(phone));
  const [a, b] = [Math.min(first, second), Math.max(first, second)];
  const at = profile.places.get(a * profile.phones.length + b);
  if (a < 0 || at === undefined) return null;
  const keys = ["distance", "low", "high", "pillai", "chance"];
  const [distance, low, high, pillai, chance] = keys.map((key) => (profile[key][at] ?? NaN) / 100);
  const p = (profile.p[at] ?? NaN) / 10_000;
  if (Number.isNaN(distance)) return null;
  const tokens = [profile.tokens[first], profile.tokens[second]];
  const verdict = index.verdicts[profile.verdicts[at]] ?? "";
  return { entity, phoneA, phoneB, distance, low, high, p, pillai, chance, tokens, verdict };
}

/** Those that compare like with like, on enough tokens. */
function contrastsOf(entity) {
  const { phones } = profileOf(entity);
  const { enough } = entities[entity];
  const all = phones.flatMap((a, place) => phones.slice(place + 1).map((b) => contrastOf(entity, a, b)));
  return all.filter((row) => row?.verdict && Math.min(...row.tokens) >= enough);
}

const fixed = (value) => (Number.isNaN(value) ? "" : value.toFixed(2));
const pairName = (contrast) => `${contrast.phoneA}–${contrast.phoneB}`;
const range = ({ low, high }) => (Number.isNaN(low) ? "" : `${fixed(low)}–${fixed(high)}`);
const pText = ({ p }) => (Number.isNaN(p) ? "" : p < 0.001 ? "<0.001" : p.toPrecision(2));
const reachOf = (contrasts) =>
  Math.max(0.01, 1.1 * index.threshold, ...contrasts.map((contrast) => contrast.high || contrast.distance));

const pillaiText = ({ pillai, chance }) =>
  Number.isNaN(pillai) ? "" : `${fixed(pillai)} (${fixed(chance)})`;

/** Buttons that play a speaker's tokens of the two phones, the next one at each click. */
function listenButtons({ entity, phoneA, phoneB }) {
  const examples = readData(`examples-${entity}`);
  return [phoneA, phoneB].flatMap((phone) => {
    const takes = examples.filter(([label]) => label === phone);
    if (!takes.length) return [];
    let turn = 0;
    const title = takes
      .map(([, word]) => word)
      .filter(Boolean)
      .join(", ");
    const onclick = () => listen(...takes[turn++ % takes.length].slice(2));
    return element("button", { onclick, title, className: "listen" }, `▶ ${phone}`);
  });
}

/** Fills the element `id` with a table. Each column is a heading and a function of the row. */
function showTable(id, rows, columns, whenEmpty) {
  const line = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, cell)),
    );
  const body = rows.map((row) =>
    line(
      "td",
      columns.map(([, cell]) => cell(row)),
    ),
  );
  const table = element(
    "table",
    {},
    line(
      "th",
      columns.map(([heading]) => heading),
    ),
    body,
  );
  byId(id).replaceChildren(rows.length ? table : element("p", { className: "muted" }, whenEmpty));
}

/** Fills the fold after the table `id` with the same contrasts as a figure, once it is opened. */
function offerPlot(id, label, rows) {
  const fold = byId(`${id}-plot`);
  fold.hidden = !rows.length;
  fold.ontoggle = () => fold.lastElementChild.replaceChildren(fold.open ? contrastPlot(label, rows) : "");
  fold.ontoggle();
}

/** Figures were drawn and escaped by isophone itself, so they are the only markup set from data. */
function showFigure(id, svg) {
  byId(id).innerHTML = svg ?? "";
}

function fillChoice(id, names, chosen, onchange) {
  byId(id).replaceChildren(...names.map((name, value) => element("option", { value }, name)));
  Object.assign(byId(id), { value: chosen, onchange });
}
const chosen = (id) => Number(byId(id).value);

const showVowels = vowelChart(byId("vowel-chart"), index.colours, "hertz");
const overlayVowels = vowelChart(byId("vowel-overlay"), index.colours, "lobanov");
const groupVowels = vowelChart(byId("group-vowels"), index.colours, "lobanov");
const vowelsOf = (entity) => ({ name: entities[entity].name, data: readData(`vowels-${entity}`) });

function showSpeaker() {
  const speaker = chosen("speaker-choice");
  const { failure } = index.speakers[speaker];
  Object.assign(byId("speaker-failure"), { hidden: !failure, textContent: `No distances: ${failure}.` });
  const figures = readData(`figures-${speaker}`);
  for (const name of ["tones", "tree", "matrix", "map"]) showFigure(`phone-${name}`, figures[name]);
  byId("phone-tones").parentElement.hidden = !figures.tones;
  showVowels([vowelsOf(speaker)]);
  const profile = profileOf(speaker);
  const closest = profile.closest.map(([a, b]) => contrastOf(speaker, profile.phones[a], profile.phones[b]));
  const reach = reachOf(closest);
  const columns = [
    ["Phones", pairName],
    ["Distance", (row) => fixed(row.distance)],
    [
      intervalAxis(reach),
      (row) => Object.assign(intervalBar(row, reach, index.colours[0]), { title: range(row) }),
    ],
    ["Tokens", (row) => row.tokens.join(", ")],
    ["Verdict", (row) => row.verdict],
    ["Listen", listenButtons],
  ];
  const named = closest.map((row) => ({ ...row, name: pairName(row), colour: index.colours[0] }));
  offerPlot("closest", `Closest contrasts of ${entities[speaker].name}`, named);
  showTable("closest", closest, columns, "No contrast could be measured.");
}

function showComparison() {
  const sides = ["first", "second"].map((side) => {
    const entity = chosen(`${side}-choice`);
    byId(`${side}-name`).textContent = entities[entity].name;
    return entity;
  });
  const trees = sides.map((entity) => readData(`linkage-${entity}`));
  const reach = Math.max(0.01, ...trees.flatMap(({ merges }) => merges.map((merge) => merge.height)));
  for (const [place, id] of ["first-tree", "second-tree"].entries()) {
    const name = entities[sides[place]].name;
    byId(id).replaceChildren(trees[place].merges.length ? treePlot(name, trees[place], 1.03 * reach) : "");
  }
  overlayVowels(sides.map(vowelsOf));
  byId("band-warning").hidden = ![0, 1].every((band) => sides.some((entity) => entities[entity].bands[band]));
  // Groups are compared with their speakers as the unit, in a section of their own.
  byId("speaker-differences").hidden = sides.some((entity) => entities[entity].size);
  if (!byId("speaker-differences").hidden) showDifferences(sides);
}

function showDifferences(sides) {
  const rows = contrastsOf(sides[0]).flatMap((first) => {
    const second = contrastOf(sides[1], first.phoneA, first.phoneB);
    if (!second || Math.min(...second.tokens) < entities[sides[1]].enough) return [];
    // Where there is no interval, the size of the difference has to do.
    const uncertainty = Math.hypot(first.high - first.distance, second.high - second.distance) || 10;
    return { pair: [first, second], clarity: Math.abs(first.distance - second.distance) / uncertainty };
  });
  const shown = rows
    .sort((a, b) => b.clarity - a.clarity)
    .slice(0, DIFFERENCES_SHOWN)
    .map((row) => row.pair);
  const reach = reachOf(shown.flat());
  const side = (place) => [
    [
      element("span", { className: "swatch", style: `color: ${index.colours[place]}` }),
      entities[sides[place]].name,
    ],
    (pair) => [
      fixed(pair[place].distance),
      element(
        "span",
        { className: "muted" },
        ` ${range(pair[place])}, ${pair[place].verdict} (${pair[place].tokens.join(", ")})`,
      ),
    ],
  ];
  const bars = (pair) => pair.map((contrast, place) => intervalBar(contrast, reach, index.colours[place]));
  const columns = [["Phones", (pair) => pairName(pair[0])], side(0), side(1), [intervalAxis(reach), bars]];
  const named = (row, place) => ({
    ...row,
    name: `${pairName(row)}, ${entities[row.entity].name}`,
    colour: index.colours[place],
  });
  offerPlot(
    "differences",
    "The contrasts that set two speakers apart",
    shown.flatMap((pair) => pair.map(named)),
  );
  showTable("differences", shown, columns, "These two have no contrast in common.");
}

let allPhones = [];
function showContrast() {
  const [phoneA, phoneB] = ["phone-a", "phone-b"].map((id) => allPhones[chosen(id)]);
  const rows = index.speakers.map((_, speaker) => contrastOf(speaker, phoneA, phoneB)).filter(Boolean);
  const reach = reachOf(rows);
  const { title, names, members } = index.groupings[chosen("grouping")];
  const colourOf = (row) => index.colours[(members[row.entity] ?? 0) % index.colours.length];
  rows.sort((a, b) => a.distance - b.distance || a.high - b.high);
  const named = rows.map((row) => ({ ...row, name: index.speakers[row.entity].name, colour: colourOf(row) }));
  offerPlot("contrast-table", `${phoneA}–${phoneB} in each speaker`, named);
  const columns = [
    ["Speaker", (row) => index.speakers[row.entity].name],
    [title, (row) => names[members[row.entity]] ?? ""],
    ["Tokens", (row) => row.tokens.join(", ")],
    ["Distance", (row) => fixed(row.distance)],
    ["95% interval", range],
    [intervalAxis(reach), (row) => intervalBar(row, reach, colourOf(row))],
    ["p", pText],
    ["Verdict", (row) => row.verdict],
    ["Pillai (chance)", pillaiText],
    ["Listen", listenButtons],
  ];
  showTable(
    "contrast-table",
    rows,
    columns,
    "No speaker has both of these, or they are vowels in different contexts.",
  );
}

const firstColouring = ["speaker-map", "speaker-tree"].map((id) => byId(id).innerHTML);
/** The first two groups of a column that can be compared. */
const groupSides = (grouping) =>
  readData(`groups-${grouping}`).pairs.find((pair) => !pair.entities.includes(null))?.entities;

function showGrouping() {
  const [map, tree] = chosen("grouping") ? readData(`grouping-${chosen("grouping")}`) : firstColouring;
  showFigure("speaker-map", map);
  showFigure("speaker-tree", tree);
  showGroups(chosen("grouping"), groupVowels);
  const sides = groupSides(chosen("grouping"));
  if (sides) {
    [byId("first-choice").value, byId("second-choice").value] = sides;
    showComparison();
  }
  showContrast();
}

function showRecording() {
  const { figures, sound } = readData(`recording-${chosen("recording-choice")}`);
  showFigure("recording-figures", figures.join(""));
  Object.assign(byId("play-recording"), {
    hidden: !sound,
    onclick: () => listen(sound.link, sound.start, sound.end),
  });
}

function start() {
  fillChoice(
    "grouping",
    index.groupings.map((grouping) => grouping.title),
    0,
    showGrouping,
  );
  byId("grouping").parentElement.hidden = index.groupings.length < 2;
  fillChoice(
    "speaker-choice",
    index.speakers.map((speaker) => speaker.name),
    0,
    showSpeaker,
  );
  byId("speaker-map").onclick = (event) => {
    const marker = event.target.closest("[data-item]");
    if (!marker) return;
    byId("speaker-choice").value = marker.dataset.item;
    byId("speaker-choice").dispatchEvent(new Event("change", { bubbles: true }));
    byId("speaker").scrollIntoView();
  };
  showSpeaker();
  showGroupTests();
  showGroups(0, groupVowels);

  const names = entities.map(({ name, size }) => (size ? `${name} (mean of ${size})` : name));
  fillChoice("first-choice", names, 0, showComparison);
  fillChoice("second-choice", names, Math.min(1, names.length - 1), showComparison);
  showComparison();

  fillChoice("recording-choice", index.recordings, 0, showRecording);
  if (index.recordings.length) showRecording();

  // This one reads every speaker's numbers, so it waits until the rest is on screen.
  setTimeout(() => {
    allPhones = [...new Set(index.speakers.flatMap((_, speaker) => profileOf(speaker).phones))].sort();
    ["phone-a", "phone-b"].forEach((id, side) => {
      fillChoice(id, allPhones, Math.max(0, allPhones.indexOf(index.firstPair?.[side])), showContrast);
    });
    showContrast();
    keepInAddress();
    offerSaving();
    document.body.dataset.ready = "yes";
  });
}
start();
