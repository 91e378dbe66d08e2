const player = new Audio();
let playerLink, stopTimer;

function loadPlayer(source) {
  player.src = source;
  return new Promise((resolve, reject) => {
    player.onloadedmetadata = resolve;
    player.onerror = reject;
  });
}

/** A web server with no range requests lets the browser play only from the start, so the file is then taken whole. */
async function openLink(link) {
  playerLink = undefined;
  URL.revokeObjectURL(player.src);
  await loadPlayer(link);
  const canSeek =
    player.seekable.length > 0 && player.seekable.end(0) > 0 && Number.isFinite(player.duration);
  if (!canSeek && location.protocol !== "file:")
    await loadPlayer(URL.createObjectURL(await (await fetch(link)).blob()));
  playerLink = link;
}

/** Plays `start` to `end` seconds of the file at the relative `link`, or says why it cannot. */
async function listen(link, start, end) {
  clearTimeout(stopTimer);
  document.getElementById("player-problem")?.remove();
  try {
    if (playerLink !== link || player.error) await openLink(link);
    player.currentTime = start;
    await player.play();
  } catch (error) {
    if (error.name === "AbortError") return;
    const text =
      "This recording cannot be played: it has moved, or the browser does not know its format. " +
      "Run again with --with-audio to put clips beside the report.";
    document.body.append(element("p", { id: "player-problem", className: "notice", role: "alert" }, text));
    return;
  }
  // The timeupdate event comes only four times a second, too seldom to stop within a phone.
  const stopAtEnd = () => {
    if (player.currentTime >= end) player.pause();
    else if (!player.paused) stopTimer = setTimeout(stopAtEnd, 5);
  };
  clearTimeout(stopTimer);
  stopAtEnd();
}
