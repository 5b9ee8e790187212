// What is drawn behind a chart's lines: the strategy in force, the faults, the failures and the chosen second.
import { colourOf } from './strategies.js';

export const FONT = 'system-ui, sans-serif';
export const INK = '#1c2430';
export const BAD = '#c92a2a';
export const PENDING = '#f0a020';

const LABEL_ROWS = 4;

/** The middle of a sample's second. */
export const timeOf = sample => Date.parse(sample.at) / 1000 - 0.5;

export const spanOf = (mark, now) => [mark.from, mark.to ?? now].map(moment => Date.parse(moment) / 1000);

/** Only the top chart is labelled, since all share one time axis. */
export function drawBackdrop(plot, { samples, marks, now }, chosen, labelled) {
  const { ctx, bbox } = plot;
  const px = devicePixelRatio;
  const x = time => Math.min(Math.max(plot.valToPos(time, 'x', true), bbox.left), bbox.left + bbox.width);
  const fill = (colour, from, to, height = bbox.height) => {
    ctx.fillStyle = colour;
    ctx.fillRect(x(from), bbox.top, Math.max(px, x(to) - x(from)), height);
  };
  ctx.save();
  ctx.font = `600 ${11.5 * px}px ${FONT}`;
  ctx.textAlign = 'left';
  ctx.textBaseline = 'top';

  for (const { strategy, from, to } of stretches(samples)) {
    fill(colourOf(strategy) + '1f', from, to);
    if (labelled && ctx.measureText(strategy).width < x(to) - x(from)) {
      ctx.fillStyle = colourOf(strategy);
      ctx.fillText(strategy, x(from) + px, bbox.top - 15 * px);
    }
  }
  for (const sample of samples.filter(({ errors, pending }) => labelled && (errors || pending))) {
    fill(sample.errors ? BAD : PENDING, timeOf(sample) - 0.5, timeOf(sample) + 0.55, 5 * px);
  }

  const rowEnds = Array(LABEL_ROWS).fill(0);
  for (const mark of marks) {
    const [from, to] = spanOf(mark, now);
    fill(INK + '12', from, to);
    fill(INK + '99', from, from);
    const width = ctx.measureText(mark.label).width;
    const left = Math.max(bbox.left, x(from) - width - 3 * px);
    const row = rowEnds.findIndex(end => end <= left);
    if (labelled && row >= 0) {
      rowEnds[row] = left + width + 4 * px;
      ctx.fillStyle = INK;
      ctx.fillText(mark.label, left, bbox.top + (7 + 13 * row) * px);
    }
  }
  if (chosen) fill('#3e83f870', timeOf(chosen) - 0.5, timeOf(chosen) + 0.5);
  ctx.restore();
}

/** Runs of consecutive samples under one strategy. */
function stretches(samples) {
  const runs = [];
  for (const sample of samples) {
    if (runs.at(-1)?.strategy !== sample.strategy) runs.push({ strategy: sample.strategy, from: timeOf(sample) - 0.5 });
    runs.at(-1).to = timeOf(sample) + 0.5;
  }
  return runs;
}
