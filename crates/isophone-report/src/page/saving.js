/** What a drawing takes from the page's style, and must carry with it when it is saved. */
const DRAWING_STYLES = [
  "fill",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "stroke-linejoin",
  "opacity",
  "paint-order",
  "font-family",
  "font-size",
  "font-weight",
  "text-anchor",
  "dominant-baseline",
];
const PIXELS_PER_UNIT = 3;

/** A drawing as it is shown, in markup that stands alone, with its size. */
function standalone(drawing) {
  const copy = drawing.cloneNode(true);
  // Those that isophone drew beforehand name their namespace, and are complete.
  if (!drawing.hasAttribute("xmlns")) {
    const copies = copy.querySelectorAll("*");
    for (const [place, part] of drawing.querySelectorAll("*").entries()) {
      const style = getComputedStyle(part);
      for (const name of DRAWING_STYLES) copies[place].setAttribute(name, style.getPropertyValue(name));
    }
    const paper = getComputedStyle(drawing.matches(".paper") ? drawing : document.body).backgroundColor;
    copy.prepend(shape("rect", { width: "100%", height: "100%", fill: paper }));
  }
  const { width, height } = drawing.viewBox.baseVal;
  for (const [name, value] of Object.entries({ width, height })) copy.setAttribute(name, value);
  return { markup: new XMLSerializer().serializeToString(copy), width, height };
}

async function asPng({ markup, width, height }) {
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(markup)}` });
  await image.decode();
  const canvas = element("canvas", { width: PIXELS_PER_UNIT * width, height: PIXELS_PER_UNIT * height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** Buttons that save a drawing as it is when they are pressed. */
function saveButtons(drawing) {
  const name = drawing.getAttribute("aria-label");
  const formats = { svg: ({ markup }) => new Blob([markup], { type: "image/svg+xml" }), png: asPng };
  const button = ([extension, convert]) => {
    const onclick = async () => saveFile(`${name}.${extension}`, await convert(standalone(drawing)));
    const text = `Save ${extension.toUpperCase()}`;
    return element("button", { ariaLabel: `${text}: ${name}`, onclick }, text);
  };
  return element("div", { className: "saving on-screen" }, Object.entries(formats).map(button));
}

/** Puts those buttons under every drawing of the page, now and whenever one is added. */
function offerSaving() {
  const offer = () => {
    for (const drawing of document.querySelectorAll("svg[aria-label]:not(svg svg, :has(+ .saving))"))
      drawing.after(saveButtons(drawing));
  };
  new MutationObserver(offer).observe(document.body, { childList: true, subtree: true });
  offer();
}
