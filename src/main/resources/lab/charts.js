import { colourOf } from './strategies.js';

export const WINDOW_SECONDS = 200;

const INK = '#1c2430';
const SOFT = '#5b6575';
const FONT = 'system-ui, sans-serif';

let samples = [];
const time = sample => Date.parse(sample.at) / 1000;

export const millis = ms =>
  ms >= 1000 ? `${+(ms / 1000).toFixed(1)} s` : `${+ms.toFixed(ms < 10 ? 1 : 0)} ms`;

/** Runs of consecutive samples under one strategy. */
function stretches() {
  const runs = [];
  for (const sample of samples) {
    if (runs.at(-1)?.strategy !== sample.strategy) {
      runs.push({ strategy: sample.strategy, from: time(sample) - 0.5 });
    }
    runs.at(-1).to = time(sample) + 0.5;
  }
  return runs;
}

/** Tints each stretch in its strategy's colour, and marks each moment when an instance went down. */
function drawBackdrop(plot, labelled) {
  const { ctx, bbox } = plot;
  const px = devicePixelRatio;
  const x = seconds => Math.min(Math.max(plot.valToPos(seconds, 'x', true), bbox.left), bbox.left + bbox.width);
  ctx.save();
  ctx.font = `600 ${12 * px}px ${FONT}`;
  ctx.textAlign = 'left';
  ctx.textBaseline = 'bottom';
  for (const { strategy, from, to } of stretches()) {
    const width = x(to) - x(from);
    ctx.fillStyle = colourOf(strategy) + '1f';
    ctx.fillRect(x(from), bbox.top, width, bbox.height);
    if (labelled && ctx.measureText(strategy).width < width) {
      ctx.fillStyle = colourOf(strategy);
      ctx.fillText(strategy, x(from) + 2 * px, bbox.top - 3 * px);
    }
  }
  ctx.fillStyle = colourOf('ttl');
  ctx.textAlign = 'right';
  ctx.textBaseline = 'top';
  samples.forEach((sample, i) => {
    if (sample.instanceDown && i > 0 && !samples[i - 1].instanceDown) {
      ctx.fillRect(x(time(sample) - 0.5), bbox.top, px, bbox.height);
      if (labelled) ctx.fillText('killed', x(time(sample) - 0.5) - 3 * px, bbox.top + 3 * px);
    }
  });
  ctx.restore();
}

function chart(id, { height, scale, ticks, format, lines, labelled = false, timeAxis = false }) {
  const element = document.getElementById(id);
  const axis = { stroke: SOFT, font: `11px ${FONT}`, ticks: { show: false }, grid: { stroke: '#1c243014', width: 1 } };
  const plot = new uPlot({
    width: element.clientWidth,
    height,
    padding: [labelled ? 22 : 8, 4, timeAxis ? 0 : 8, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { range: (_, first, last) => [Math.min(first, last - 60), last + 0.5] }, y: scale },
    axes: [
      { ...axis, show: timeAxis, size: 24, space: 90, grid: { show: false }, values: '{HH}:{mm}:{ss}' },
      { ...axis, size: 52, ...(ticks && { splits: () => ticks, filter: (_, all) => all }), values: (_, all) => all.map(format) },
    ],
    series: [{}, ...lines.map(({ value, ...style }) => ({ points: { show: false }, ...style }))],
    hooks: { drawClear: [self => drawBackdrop(self, labelled)] },
  }, [[], ...lines.map(() => [])], element);
  new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height })).observe(element);
  return () => plot.setData([samples.map(time), ...lines.map(line => samples.map(line.value))]);
}

/** A second with no answers has no figure. uPlot draws across undefined (a stall) and breaks at null (no traffic). */
const ifAnswered = field => sample => sample.requests ? sample[field] : sample.sending ? undefined : null;

const charts = [
  chart('latency', {
    height: 225,
    labelled: true,
    scale: { distr: 3, range: () => [0.3, 15000] },
    ticks: [1, 10, 100, 1000, 10000],
    format: millis,
    lines: [
      { value: ifAnswered('p50Millis'), stroke: '#9aa3b1', width: 1 },
      { value: ifAnswered('p99Millis'), stroke: INK, width: 1.8 },
    ],
  }),
  chart('queries', {
    height: 140,
    // Like a log scale, but with a zero: one query and two hundred both have to show.
    scale: { distr: 4, asinh: 1, range: (_, __, max) => [0, Math.max(40, max * 1.2)] },
    ticks: [0, 1, 3, 10, 30, 100],
    format: String,
    lines: [{ value: sample => sample.queries, fill: INK, width: 0, paths: uPlot.paths.bars({ size: [0.75, 12] }) }],
  }),
  chart('age', {
    height: 115,
    timeAxis: true,
    scale: { range: (_, __, max) => [0, Math.max(10, max + 1)] },
    format: seconds => `${seconds} s`,
    lines: [{ value: ifAnswered('maxAgeSeconds'), stroke: INK, width: 1.4 }],
  }),
];

export function drawCharts(latest) {
  samples = latest;
  charts.forEach(draw => draw());
}
