const model = readData("model");
const SOUNDS = new Map(model.sounds.map((sound) => [sound.label, sound]));
const MARKS = { good: "good", doubtful: "doubtful", wrong: "wrong", missing: "left out" };
const REASONS = {
  mismatch: "Not scored: the recording does not seem to be this sentence.",
  no_speech: "Not scored: no speech was heard. Check the microphone.",
  poor_audio: "Not scored: there is too much noise. Move closer to the microphone, or find a quieter place.",
};
/** A phone alone is too short to recognise, so it is played with this many seconds on each side. */
const PHONE_MARGIN = 0.05;

const byId = (id) => document.getElementById(id);
const soundOf = (phone) => SOUNDS.get(phone) ?? SOUNDS.get(phone.replace(/[012]$/, ""));
/** What was heard may be two phones: the right one and a vowel after it. */
const symbol = (phones) =>
  phones
    .split(" ")
    .map((phone) => soundOf(phone)?.ipa ?? phone)
    .join("");
const fixed = (value, digits = 1) => (value == null ? "–" : value.toFixed(digits));
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const joined = (parts) => parts.filter(Boolean).join(", ");
const scoreBar = (score) => element("span", { className: "bar", style: `width: ${10 * (score ?? 0)}px` });

/** `play(start, end)` plays seconds of the sentence's recording. */
function phoneView({ phone, start, end, heard, mark }, tookStress, play) {
  const instead = mark !== "good" && heard != null && symbol(heard) !== symbol(phone) && symbol(heard);
  const title = joined([
    `/${symbol(phone)}/: ${MARKS[mark]}`,
    instead && `heard as /${instead}/`,
    tookStress && "wrongly stressed",
  ]);
  const onclick = () => play(start - PHONE_MARGIN, end + PHONE_MARGIN);
  const notes = [instead && `→${instead}`, mark === "missing" && "∅", tookStress && "▲"].filter(Boolean);
  return element(
    "button",
    { className: mark, title, ariaLabel: title, tabIndex: -1, onclick },
    symbol(phone),
    notes.map((note) => element("small", {}, note)),
  );
}

function wordMark({ missing, phones, misplaced_stress: stress }) {
  const has = (mark) => phones.some((phone) => phone.mark === mark);
  if (missing) return "missing";
  if (has("wrong") || has("missing")) return "wrong";
  return has("doubtful") || stress != null ? "doubtful" : "good";
}

function wordView(word, play) {
  const { start, end, score, guessed, missing, phones, misplaced_stress: stress } = word;
  const title = joined([
    missing ? "not read" : MARKS[wordMark(word)],
    score != null && `${fixed(score)} of 10`,
    guessed && "not in the dictionary: its sounds are a guess",
  ]);
  const pause = { className: "pause", role: "img", title: "A pause inside a phrase", ariaLabel: "pause" };
  const view = element(
    "span",
    { className: "word" },
    element(
      "button",
      { className: wordMark(word), title, tabIndex: -1, onclick: () => play(start, end) },
      word.word,
      guessed && "*",
    ),
    element(
      "span",
      { className: "phones" },
      missing
        ? element("small", {}, "not read")
        : phones.map((phone, place) => phoneView(phone, place === stress, play)),
    ),
  );
  return word.after_hesitation ? [element("span", pause, "‖"), view] : [view];
}

/** A sentence is one stop for Tab, and the arrow keys move within it. */
function wordsView(words, play) {
  const properties = { className: "words", role: "toolbar", ariaLabel: "Words and their sounds" };
  const view = element(
    "div",
    properties,
    words.flatMap((word) => wordView(word, play)),
  );
  const buttons = [...view.querySelectorAll("button")];
  if (buttons.length) buttons[0].tabIndex = 0;
  view.onkeydown = (event) => {
    const next = buttons[buttons.indexOf(event.target) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (event.altKey || event.metaKey || !next) return;
    event.preventDefault();
    next.focus();
  };
  view.addEventListener("focusin", ({ target }) => {
    for (const button of buttons) button.tabIndex = button === target ? 0 : -1;
  });
  return view;
}

/** `listen` is the label of the button that plays it. With none, there is no sound. */
function sentenceView({ file, text, start, end, status, scores, completeness, words }, play, listen) {
  const aspects = scores && [
    `accuracy ${fixed(scores.accuracy)}, fluency ${fixed(scores.fluency)}, prosody ${fixed(scores.prosodic)}`,
    completeness != null && completeness < 10 && `completeness ${fixed(completeness)}`,
  ];
  const header = element(
    "header",
    {},
    listen && element("button", { className: "on-screen", onclick: () => play(start, end) }, listen),
    scores && element("span", { className: "total" }, `${fixed(scores.total)} of 10`),
    scores && element("span", { className: "on-screen" }, joined(aspects)),
    element("span", { className: "muted" }, file),
  );
  const body =
    status === "ok"
      ? wordsView(words, play)
      : [element("p", {}, text), element("p", { className: "notice" }, REASONS[status])];
  return element("article", { className: "sentence" }, header, body);
}

function keyView() {
  return element(
    "p",
    { className: "key muted" },
    Object.entries(MARKS).map(([className, text]) => element("span", { className }, text)),
    " → is what was heard instead, ▲ a stress that does not belong there, and ‖ a pause inside a phrase. ",
    element(
      "i",
      { className: "on-screen" },
      "Click a word or a sound to hear it, or use the arrow keys and Enter.",
    ),
  );
}
