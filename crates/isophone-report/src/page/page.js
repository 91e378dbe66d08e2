"use strict";

/** Builds an element. Strings among the children become text, never markup. */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat());
  return node;
}

/** The value that `page::data` stored under `id`. */
function readData(id) {
  return JSON.parse(document.getElementById(id).textContent);
}

const player = new Audio();
let stopTimer;

/** Plays `start` to `end` seconds of the file at the relative `link`, or says why it cannot. */
async function listen(link, start, end) {
  clearTimeout(stopTimer);
  document.getElementById("player-problem")?.remove();
  if (player.getAttribute("src") !== link || player.error) player.src = link;
  player.currentTime = start;
  try {
    await player.play();
  } catch (error) {
    if (error.name === "AbortError") return;
    const text =
      "This recording cannot be played: it has moved, or the browser does not know its format. " +
      "Run again with --with-audio to put clips beside the report.";
    const notice = element("p", { id: "player-problem", className: "notice", role: "alert" }, text);
    notice.style = "position: fixed; inset: auto 0 0; margin: 0";
    document.body.append(notice);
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
