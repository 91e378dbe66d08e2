const PATIENCE_SECONDS = 15;
const LARGEST_UPLOAD_MB = 25;

/** The server could not be reached, so the same request may work later. */
class NoAnswer extends Error {}

/** Gives the response, or throws the server's reason for refusing. */
async function ask(method, path, query = {}, body = undefined) {
  const seconds = PATIENCE_SECONDS + (body?.size ?? 0) / 2 ** 19;
  const request = { method, body, signal: AbortSignal.timeout(1000 * seconds) };
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, request).catch(() => {
    throw new NoAnswer("isophone does not answer. Check that `isophone serve` is still running.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const askForData = async (...request) => (await ask(...request)).json();

/** Shows a problem, with any buttons that help. */
function complain(...content) {
  const notice = element("p", { className: "notice" }, ...content);
  byId("problem").append(notice);
  return notice;
}

/** Makes an event's handler, whose failure is shown and not lost. */
const reporting =
  (action) =>
  (...details) =>
    action(...details).catch((error) => complain(error.message));
