// Shows text that was hard-wrapped, as in a PDF, as flowing prose. Verse, headings and paragraphs keep their lines.

const NARROWEST = 38; // letters in a line of a two-column page; most verse is narrower
const WIDEST = 160; // longer lines are paragraphs
const JOINER = "\u200b";

const continues = (line) => /^\s*\p{Ll}(?![).]\s)/u.test(line);
const opensItem = (line) => /^\s*([-–—•·]\s|\(?[\d\p{Ll}]{1,2}[).]\s)/u.test(line);
const ends = (line) => /[.!?…:;][»”")\]]*\s*$/.test(line);

/** The code points to show: one for each of the text's, so that offsets hold. */
export function flowing(text) {
  const lines = text.replace(/\r\n/g, " \n").replace(/[\r\f\v\u2028\u2029]/g, "\n").split("\n");
  const filled = lines.filter((line) => line.trim());
  const lengths = filled.map((line) => line.length).sort((a, b) => a - b);
  const width = lengths[Math.floor(lengths.length * 0.75)];
  const wrapped = width >= NARROWEST && filled.filter(continues).length >= (filled.length - 1) / 4;

  function wraps(line, next) {
    if (!wrapped || !line.trim() || !next.trim() || (ends(line) && opensItem(next))) return false;
    if (continues(next)) return true;
    return ends(line) ? width <= WIDEST && line.length >= width * 0.95 : line.length >= Math.min(width, WIDEST) * 0.6;
  }

  const shown = lines.map((line, i) => {
    if (i === lines.length - 1) return line;
    if (!wraps(line, lines[i + 1])) return `${line}\n`;
    const broken = line.match(/^(.*\p{L}[-\u00ad])( *)$/u);
    return broken ? broken[1] + JOINER.repeat(broken[2].length + 1) : `${line} `;
  });
  return [...shown.join("")];
}
