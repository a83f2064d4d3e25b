// The waterfall and the score, both drawn from the same columns of time.

// Viridis, whose lightness rises evenly.
const STOPS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const LOWEST_SCORE = 0.03, HIGHEST_SCORE = 100;
const GAP_S = 1.5;

function colour(share) {
  const place = Math.min(Math.max(share, 0), 0.999) * (STOPS.length - 1);
  const below = Math.floor(place);
  return STOPS[below].map((part, i) => part + (STOPS[below + 1][i] - part) * (place - below));
}

// Each column with its place. It lasts until the next one, unless a gap lies between them.
function placed(columns, { width, column_s }) {
  const first = (columns.at(-1)?.slot ?? 0) - width + 1;
  return columns.map((column, i) => {
    const apart = (columns[i + 1]?.slot ?? Infinity) - column.slot;
    const isLast = apart * column_s > GAP_S;
    return { ...column, x: column.slot - first, span: isLast ? 1 : apart, isLast };
  }).filter((column) => column.x >= 0);
}

export function drawWaterfall(canvas, columns, layout) {
  const rows = columns.at(-1)?.levels.length ?? 1;
  const shown = placed(columns, layout).filter((column) => column.levels.length === rows);
  const levels = Uint16Array.from(shown.flatMap((column) => column.levels)).sort();
  const [low, high] = [0.01, 0.99].map((share) => levels[Math.floor(share * levels.length)]);
  const image = new ImageData(layout.width, rows);
  const palette = [];
  for (const { x, span, levels } of shown) {
    levels.forEach((level, row) => {
      palette[level] ??= [...colour((level - low) / Math.max(high - low, 1)), 255];
      for (let i = x; i < x + span; i++) {
        image.data.set(palette[level], 4 * ((rows - 1 - row) * layout.width + i));
      }
    });
  }
  [canvas.width, canvas.height] = [layout.width, rows];
  canvas.getContext("2d").putImageData(image, 0, 0);
}

export function drawScore(canvas, columns, layout) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const ink = (name) => getComputedStyle(canvas).getPropertyValue(name);
  const step = width / layout.width;
  const y = (score) => {
    const share = Math.log(score / LOWEST_SCORE) / Math.log(HIGHEST_SCORE / LOWEST_SCORE);
    return 2 + (height - 4) * (1 - Math.min(Math.max(share, 0), 1));
  };

  const curve = new Path2D();
  let isFirst = true;
  for (const { x, score, isLast } of placed(columns, layout)) {
    curve[isFirst ? "moveTo" : "lineTo"](x * step, y(score));
    isFirst = isLast;
  }
  Object.assign(pen, { fillStyle: ink("--motion"), globalAlpha: 0.2 });
  const at = (seconds) => width - step * ((columns.at(-1)?.slot ?? 0) + 1 - seconds / layout.column_s);
  for (const [start, end] of layout.motions) {
    pen.fillRect(at(start), 0, (end === null ? width : at(end)) - at(start), height);
  }
  Object.assign(pen, { fillStyle: ink("--quiet"), font: "11px system-ui, sans-serif" });
  for (const mark of [0.1, 1, 10]) {
    pen.globalAlpha = mark === 1 ? 0.8 : 0.15;
    pen.fillRect(0, Math.round(y(mark)), width, 1);
    pen.globalAlpha = 1;
    pen.fillText(mark, 5, y(mark) - 3);
  }
  Object.assign(pen, { strokeStyle: ink("--accent"), lineWidth: 1.5, lineJoin: "round" }).stroke(curve);
}
