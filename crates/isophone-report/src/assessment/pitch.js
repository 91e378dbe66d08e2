const PITCH_PLOT = { perSecond: 150, perSemitone: 4.5, reach: 12, left: 8, labelHeight: 20 };

/** Runs of `[seconds, semitones from the reader's middle pitch]`, broken where there is no voice. */
function pitchRuns({ prosody: { pitch }, words }) {
  const voiced = pitch.filter(Boolean).sort((a, b) => a - b);
  const start = words.find((word) => !word.missing).start;
  const runs = [[]];
  for (const [step, hertz] of pitch.entries()) {
    const semitones = 12 * Math.log2(hertz / voiced[voiced.length >> 1]);
    if (Math.abs(semitones) <= PITCH_PLOT.reach)
      runs.at(-1).push([start + step * model.pitchStep, semitones]);
    else runs.push([]);
  }
  return runs.filter((run) => run.length > 1);
}

/** The runs of another reading of the same words, each word's stretched to where the learner said it. */
function runsOver(other, words) {
  const runs = pitchRuns(other);
  return other.words.flatMap(({ start, end }, place) => {
    const own = words[place];
    const moved = ([time, height]) => [
      own.start + ((time - start) / (end - start)) * (own.end - own.start),
      height,
    ];
    return runs.map((run) => run.filter(([time]) => time >= start && time < end).map(moved));
  });
}

/** A reading's pitch line over its words, and that of the `teacher`'s reading if there is one. */
function pitchView(sentence, teacher) {
  const { prosody, words } = sentence;
  if (!prosody.pitch.some(Boolean)) return null;
  const { perSecond, perSemitone, reach, left, labelHeight } = PITCH_PLOT;
  const read = words.filter((word) => !word.missing);
  const x = (time) => left + perSecond * (time - read[0].start);
  const y = (semitones) => perSemitone * (reach - semitones);
  const [width, height] = [x(read.at(-1).end) + left, y(-reach) + labelHeight];
  const line = (className) => (run) =>
    shape("polyline", {
      class: className,
      points: run.map(([time, pitch]) => [x(time), y(pitch)]).join(" "),
    });
  const wordShapes = ({ word, start, end }) => [
    shape("rect", { x: x(start) + 1, width: Math.max(0, x(end) - x(start) - 2), height: y(-reach) }),
    shape("text", { x: x((start + end) / 2), y: height - 5 }, word),
  ];
  const hasTeacher = teacher?.words.length === words.length;
  const drawing = shape(
    "svg",
    {
      class: "pitch",
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The pitch of the voice over the words",
    },
    read.flatMap(wordShapes),
    hasTeacher ? runsOver(teacher, words).map(line("teacher")) : [],
    pitchRuns(sentence).map(line("own")),
  );
  const measures = joined([
    prosody.pitch_range != null && `range ${fixed(prosody.pitch_range)} semitones`,
    prosody.rate != null && `${fixed(prosody.rate)} syllables a second`,
  ]);
  const caption = `Pitch${measures && `: ${measures}`}.${hasTeacher ? " The dashed line is your teacher's." : ""}`;
  return element("figure", {}, scrolling("Pitch line", drawing), element("figcaption", {}, caption));
}
