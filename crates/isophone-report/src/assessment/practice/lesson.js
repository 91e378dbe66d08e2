const lesson = readData("lesson");

const currentText = () => byId("text").value.trim();
const placeOf = (text) =>
  lesson[byId("choices").selectedIndex]?.text === text
    ? byId("choices").selectedIndex
    : lesson.findIndex((exercise) => exercise.text === text);
const teachersReading = (text) => lesson[placeOf(text)]?.model?.sentence;

function fitText() {
  const box = byId("text");
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
}

/** Says where the text is in the lesson, and whose voice would read it. */
function showText() {
  const [text, place] = [currentText(), placeOf(currentText())];
  const [teacher, voice] = [teachersReading(text), browserVoice()];
  byId("position").textContent = place < 0 ? "Your own" : `${place + 1} of ${lesson.length}`;
  byId("hear").textContent = teacher ? "▶ Hear your teacher" : "▶ Hear the computer's voice";
  byId("hear").onclick = () => (teacher ? playServed("model", { index: place }) : say(text));
  byId("hear").hidden = !teacher && !voice;
  byId("no-voice").hidden = !byId("hear").hidden;
  fitText();
}

function setText(text) {
  byId("text").value = text;
  byId("text").dispatchEvent(new Event("input"));
}

function chooseSentence(place) {
  byId("choices").selectedIndex = (place + lesson.length) % lesson.length;
  setText(lesson[byId("choices").selectedIndex].text);
}

/** Opens where the address says. `onChange` is called whenever the text changes. */
function openLesson(onChange) {
  const { sentence, text } = readAddress();
  const choices = byId("choices");
  choices.append(...lesson.map((exercise, place) => element("option", {}, `${place + 1}. ${exercise.text}`)));
  choices.onchange = () => chooseSentence(choices.selectedIndex);
  // From a drill or a typed text, both buttons' neighbours are those of the sentence that was left.
  byId("previous").onclick = () =>
    chooseSentence(choices.selectedIndex - (placeOf(currentText()) < 0 ? 0 : 1));
  byId("next").onclick = () => chooseSentence(choices.selectedIndex + 1);
  byId("lesson-controls").hidden = !lesson.length;
  byId("text").oninput = () => {
    writeAddress({
      sentence: choices.selectedIndex + 1 || null,
      text: placeOf(currentText()) < 0 ? currentText() : null,
    });
    showText();
    onChange();
  };
  choices.selectedIndex = lesson[sentence - 1] ? sentence - 1 : 0;
  setText(text ?? lesson[choices.selectedIndex]?.text ?? "");
  addEventListener("resize", fitText);
  window.speechSynthesis?.addEventListener("voiceschanged", showText);
}
