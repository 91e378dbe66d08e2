const { learners, hasReference } = readData("class");
for (const [index, learner] of learners.entries()) learner.index = index;
const byId = (id) => document.getElementById(id);

function showFindings() {
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const totals = learners.map((learner) => learner.total).filter((total) => total != null);
  const assessed = sum(learners.map((learner) => learner.assessed));
  const skipped = sum(learners.map((learner) => learner.sentences)) - assessed;
  const counts = new Map();
  for (const phone of learners.flatMap((learner) => learner.practise))
    counts.set(phone, (counts.get(phone) ?? 0) + 1);
  const shared = [...counts]
    .filter(([, count]) => count > 1)
    .sort((a, b) => b[1] - a[1])
    .slice(0, 4);
  const findings = [
    `${plural(learners.length, "learner")} and ${plural(assessed, "sentence")} were assessed.`,
    totals.length > 0 &&
      `The mean score is ${fixed(sum(totals) / totals.length)} of 10, ` +
        `from ${fixed(Math.min(...totals))} to ${fixed(Math.max(...totals))}.`,
    shared.length > 0 &&
      "Most worth a lesson: " +
        shared.map(([phone, count]) => `${describe(phone)} (${count} learners)`).join(", ") +
        ".",
    skipped > 0 && `${plural(skipped, "sentence")} could not be assessed; each learner's page says why.`,
  ];
  byId("findings").append(...findings.filter(Boolean).map((finding) => element("li", {}, finding)));
}

function showClass(order) {
  const row = ({ index, name, total, structure, assessed, sentences, practise }) =>
    element(
      "tr",
      {},
      element("td", {}, element("a", { href: `#${index}` }, name)),
      element(
        "td",
        {},
        fixed(total),
        element("span", { className: "bar", style: `width: ${12 * (total ?? 0)}px` }),
      ),
      element("td", {}, fixed(structure, 2)),
      element("td", {}, assessed === sentences ? `${assessed}` : `${assessed} of ${sentences}`),
      element("td", {}, practise.map((phone) => `/${symbol(phone)}/`).join(" ")),
    );
  byId("learners").replaceChildren(
    ...learners.toSorted((a, b) => (a[order] ?? 99) - (b[order] ?? 99)).map(row),
  );
}

function playerOf({ audio }) {
  const [link, offset] = audio ?? ["", 0];
  return (start, end) => listen(link, Math.max(0, start + offset), end + offset);
}

function structureView({ structure_score: score, contrasts, trees }) {
  if (!trees)
    return [
      element(
        "p",
        { className: "muted" },
        hasReference
          ? "There is too little speech to draw the sound system; about five sentences are needed."
          : "Give --reference a corpus of model speakers to compare the sound system with.",
      ),
    ];
  const contrastView = ({ phones, share }) =>
    element(
      "li",
      {},
      `${phones.map(describe).join(" and ")} ` +
        (share < 0.2 ? "could hardly be told apart." : "are much closer than in the reference."),
    );
  return [
    element("p", {}, `Structure ${fixed(score, 2)}. Sounds that join early in a tree are said alike.`),
    element("ul", {}, contrasts.map(contrastView)),
    // The trees are isophone's own drawing, in which every label is already escaped.
    element("figure", { innerHTML: trees }),
  ];
}

function showLearner(index) {
  const learner = readData(`learner-${index}`);
  const { name, total, practise, sentences } = learner;
  const links = [
    ["#class", "All learners"],
    [`#${index - 1}`, "Previous"],
    [`#${index + 1}`, "Next"],
  ].filter((_, place) => learners.length > 1 && [true, index > 0, index + 1 < learners.length][place]);
  const advice = [
    element("h3", {}, "What to practise"),
    adviceView(practise, sentences, (at) => playerOf(sentences[at])),
  ];
  byId("learner").replaceChildren(
    element(
      "nav",
      {},
      links.map(([href, text]) => element("a", { href }, text)),
    ),
    element("h2", {}, total == null ? name : `${name}: ${fixed(total)} of 10`),
    ...(total == null ? [] : advice),
    element("h3", {}, "Sentences"),
    keyView(),
    ...sentences.map((sentence) => sentenceView(sentence, playerOf(sentence))),
    element("h3", {}, "Sound system"),
    ...structureView(learner),
  );
}

function route() {
  const chosen =
    learners.length === 1 ? learners[0] : learners.find(({ index }) => location.hash === `#${index}`);
  byId("overview").hidden = Boolean(chosen);
  byId("learner").hidden = !chosen;
  if (chosen) showLearner(chosen.index);
  scrollTo(0, 0);
}

const COLUMNS = { index: "Learner", total: "Score", structure: "Structure", assessed: "Sentences" };
byId("headings").append(
  ...Object.entries(COLUMNS).map(([order, text]) =>
    element("th", {}, element("button", { title: "Sort", onclick: () => showClass(order) }, text)),
  ),
  element("th", {}, "Practise"),
);
showFindings();
showClass("index");
addEventListener("hashchange", route);
route();
