function playerOf({ audio }) {
  const [link, offset] = audio ?? ["", 0];
  return (start, end) => listen(link, Math.max(0, start + offset), end + offset);
}

function failuresView(failures) {
  return element(
    "div",
    { className: "notice", hidden: !failures.length },
    `${plural(failures.length, "recording")} could not be used:`,
    element(
      "ul",
      {},
      failures.map(({ file, reason }) => element("li", {}, `${file}: ${reason}`)),
    ),
  );
}

function practiseView({ practise, sentences }) {
  const exampleView = ({ word, sentence, position }) => {
    const { start, end } = sentences[sentence].words[position];
    const onclick = () => playerOf(sentences[sentence])(start, end);
    return element(
      "button",
      { title: "Hear the learner say it", onclick },
      element("span", { className: "on-screen" }, "▶ "),
      word,
    );
  };
  if (!practise.length) return [];
  return [
    element("h3", {}, "What to practise"),
    element(
      "ol",
      { className: "advice" },
      practise.map((advice) => adviceView(advice, exampleView)),
    ),
  ];
}

function deliveryView({
  rate,
  pitch_range: range,
  words,
  pauses,
  long_words: longWords,
  stress_errors: stressErrors,
}) {
  const measures = joined([
    rate != null && `${fixed(rate)} syllables a second`,
    range != null && `a pitch range of ${fixed(range)} semitones`,
    `${plural(pauses, "pause")} inside phrases in ${plural(words, "word")}`,
    longWords > 0 && `the stress wrong in ${stressErrors} of ${plural(longWords, "longer word")}`,
  ]);
  return words > 0 && element("p", {}, element("strong", {}, "Prosody: "), `${measures}.`);
}

function confusionView({ phones, tokens, swapped, distance, verdict }) {
  const [a, b] = phones.map((phone) => `/${symbol(phone)}/`);
  const swap = (side, own, other) =>
    swapped[side] > 0 && `${own} was heard as ${other} ${swapped[side]} times in ${tokens[side]}`;
  const state = {
    Merged: "are said alike",
    Close: "differ only slightly",
    Unclear: "show no clear difference",
  };
  return element(
    "li",
    {},
    `${a} and ${b} ${state[verdict]} (distance ${fixed(distance, 2)}): ${joined([swap(0, a, b), swap(1, b, a)])}.`,
  );
}

function soundSystemView({ structure_score: score, confusions, trees }, hasReference) {
  const lacking = hasReference
    ? "There is too little speech to draw the sound system; about five sentences are needed."
    : "Give --reference a corpus of model speakers to compare the sound system with.";
  // The trees are isophone's own drawing, in which every label is already escaped.
  const drawn = () => [
    element("p", {}, `Structure ${fixed(score, 2)}. Sounds that join early in a tree are the most alike.`),
    scrolling("Phone trees", element("figure", { className: "trees", innerHTML: trees })),
  ];
  return element(
    "div",
    { className: "on-screen" },
    element("h3", {}, "Sound system"),
    confusions.length
      ? element("ul", {}, confusions.map(confusionView))
      : trees && element("p", {}, "No two sounds are shown to be confused."),
    trees ? drawn() : element("p", { className: "muted" }, lacking),
  );
}

function readingView(sentence) {
  const view = sentenceView(sentence, playerOf(sentence), "▶ Listen");
  if (sentence.prosody.pitch.some(Boolean)) {
    const details = element("details", { className: "on-screen" }, element("summary", {}, "Pitch"));
    details.addEventListener("toggle", () => details.append(pitchView(sentence)), { once: true });
    view.append(details);
  }
  return view;
}

/** One learner's page, which prints as their sheet. */
function learnerView(learner, hasReference) {
  const { name, total, next_step: nextStep, sentences, failures, delivery } = learner;
  return element(
    "div",
    { className: "learner" },
    element("h2", { tabIndex: -1 }, total == null ? name : `${name}: ${fixed(total)} of 10`),
    element("p", { className: "next-step" }, element("strong", {}, "Next step: "), nextStep),
    failuresView(failures),
    practiseView(learner),
    deliveryView(delivery),
    element("h3", {}, "Sentences"),
    keyView(),
    element("div", { className: "sentences" }, sentences.map(readingView)),
    soundSystemView(learner, hasReference),
  );
}
