const FIRST_LEARNER = "Me";
const EARLIER_SHOWN = 3;

let progress = { steps: [] };
/** For each attempt made since the page opened, by its time, a function that plays it. */
const players = new Map();

const currentLearner = () => byId("learner").value || FIRST_LEARNER;

function attemptView({ time, sentence }, label) {
  const play = players.get(time);
  const view = sentenceView({ ...sentence, file: label }, play ?? (() => {}), play && "▶ Hear yourself");
  view.append(pitchView(sentence, teachersReading(sentence.text)) ?? "");
  return view;
}

function stepView(step) {
  return attemptView(step, `Attempt ${step.number}, ${step.time.slice(0, "2000-01-01 00:00".length)}`);
}

/** The latest readings of the present text, but for the one whose time is `shownAbove`. */
function showEarlier(shownAbove) {
  const same = progress.steps.filter(
    ({ sentence, time }) => sentence.text === currentText() && time !== shownAbove,
  );
  const shown = same.slice(-EARLIER_SHOWN).reverse().map(stepView);
  const summary = element(
    "summary",
    {},
    `Scores so far: ${same.map(({ sentence }) => fixed(sentence.scores?.total)).join(", ")}`,
  );
  byId("comparison").replaceChildren(element("details", { open: Boolean(shownAbove) }, summary, shown));
  byId("earlier").hidden = !same.length;
}

/** Tips are about the latest attempt, so they are shown only with it. */
function showTips(shownAbove) {
  const isLatest = Boolean(shownAbove) && progress.steps.at(-1)?.time === shownAbove;
  const tips = isLatest ? progress.tips : [];
  byId("tip-list").replaceChildren(...tips.map(practiseItem));
  byId("tips").hidden = !tips.length;
}

/** What goes under the attempt of this time, or under no attempt. */
function showAround(time) {
  showTips(time);
  showEarlier(time);
}

function stepRow(step) {
  const { number, change, sentence } = step;
  const onclick = () => {
    setText(sentence.text);
    byId("result").replaceChildren(stepView(step), keyView());
    showAround(step.time);
    byId("record").focus();
  };
  return element(
    "tr",
    {},
    element("td", {}, element("button", { title: "Show again", onclick }, `${number}`)),
    element("td", {}, sentence.text),
    element("td", { className: "score" }, fixed(sentence.scores?.total), scoreBar(sentence.scores?.total)),
    element("td", {}, change == null ? "" : (change >= 0 ? "+" : "") + fixed(change)),
  );
}

function drillView(pairs) {
  const text = pairs.map((pair) => `${pair.join(", ")}.`).join(" ");
  const start = () => {
    setText(text);
    byId("record").focus();
  };
  return element(
    "p",
    {},
    `Say these pairs so that they differ: ${pairsInWords(pairs)}. `,
    browserVoice() &&
      element("button", { className: "on-screen", onclick: () => say(text) }, "▶ Hear the computer's voice"),
    element("button", { className: "on-screen", onclick: start }, "Drill these pairs"),
  );
}

function practiseItem(advice) {
  const exampleView = ({ word, sentence, position }) => {
    const {
      time,
      sentence: { words },
    } = progress.steps[sentence];
    const onclick = () => players.get(time)(words[position].start, words[position].end);
    return players.has(time) ? element("button", { onclick }, `▶ Your “${word}”`) : `“${word}” `;
  };
  const view = adviceView(
    advice,
    exampleView,
    advice.minimal_pairs.length > 0 && drillView(advice.minimal_pairs),
  );
  const chart = progress.charts.find(({ sound }) => sound === advice.phone);
  if (chart) view.append(vowelView(chart));
  return view;
}

async function loadProgress() {
  const learner = currentLearner();
  const loaded = await askForData("GET", "progress", { learner });
  if (learner !== currentLearner()) return;
  progress = loaded;
  byId("trend").textContent = progress.trend;
  byId("attempts").replaceChildren(...progress.steps.map(stepRow).reverse());
  byId("advice").replaceChildren(
    element("p", { className: "next-step" }, element("strong", {}, "Next step: "), progress.next_step),
    element("ol", { className: "advice" }, progress.practise.map(practiseItem)),
  );
  byId("export").href = `progress.csv?${new URLSearchParams({ learner })}`;
  byId("history").hidden = byId("export").hidden = !progress.steps.length;
  byId("erase").hidden = learner === FIRST_LEARNER && !progress.steps.length;
}

/** Lists the learners and shows `wanted`, or else the first. */
async function openLearner(wanted) {
  const known = await askForData("GET", "learners");
  const names = known.length ? known : [FIRST_LEARNER];
  byId("learner").replaceChildren(...names.map((name) => element("option", { value: name }, name)));
  byId("learner").selectedIndex = Math.max(0, names.indexOf(wanted));
  localStorage.setItem("learner", currentLearner());
  byId("result").replaceChildren();
  await loadProgress();
  showAround();
}

async function addLearner(event) {
  event.preventDefault();
  const learner = byId("new-name").value.trim().normalize();
  await ask("PUT", "learners", { learner });
  byId("new-name").value = "";
  await openLearner(learner);
}

async function eraseLearner() {
  const learner = currentLearner();
  if (!confirm(`Erase all of the progress of “${learner}” from this computer?`)) return;
  await ask("DELETE", "learners", { learner });
  await openLearner();
  byId("learner").focus();
}
