// The four charts. Their legends give the values of one second: the chosen one, or else the latest.
import { BAD, FONT, INK, PENDING, drawBackdrop, spanOf, timeOf } from './backdrop.js';
import { $, count, element, millis, percent, write } from './page.js';

export const WINDOW_SECONDS = 200;

const GREY = '#9aa3b1';
const FASTEST_MILLIS = 0.3;

let state = { samples: [], marks: [], deadlineMillis: 10000 };
let chosenAt;

const chosen = () => state.samples.find(sample => sample.at === chosenAt);
const clock = seconds => new Date(seconds * 1000).toLocaleTimeString('en-GB');
const bars = colour => ({ colour, fill: colour, width: 0, paths: uPlot.paths.bars({ size: [0.9, 14] }) });
const line = (colour, width) => ({ colour, stroke: colour, width });
const counted = number => number === null ? 'unknown' : count(number);

/** A percentile is not known while requests above it are still out. Drawn at their wait so far, it would seem to fall. */
function percentile(name, field, share, style) {
  const known = sample => sample.pending <= (1 - share) * sample.requests;
  return {
    name,
    ...style,
    value: sample => sample.requests && known(sample) ? Math.max(sample[field], FASTEST_MILLIS) : null,
    text: sample => !sample.requests ? 'none' : `${known(sample) ? '' : 'over '}${count(+sample[field].toFixed(1))} ms`,
  };
}

/** Shares of a second's requests. Each bar is as tall as itself and those after it, which are drawn over it. */
function stacked(parts) {
  return parts.map(([name, colour, part], i) => ({
    name,
    ...bars(colour),
    value: sample => parts.slice(i).reduce((total, [, , below]) => total + below(sample), 0) / sample.requests || null,
    text: sample => count(part(sample)),
  }));
}

const charts = [
  chart('latency', {
    height: 205,
    labelled: true,
    scale: { distr: 3, range: () => [FASTEST_MILLIS, 4 * state.deadlineMillis] },
    ticks: [1, 10, 100, 1000, 10000],
    format: millis,
    series: [
      percentile('p50', 'p50Millis', 0.5, line(GREY, 1)),
      percentile('p99', 'p99Millis', 0.99, line(INK, 1.8)),
      // The backdrop draws these, along the top.
      { name: 'failed', colour: BAD, value: () => null, text: sample => count(sample.errors) },
    ],
  }),
  chart('requests', {
    height: 80,
    scale: { range: () => [0, 1] },
    ticks: [0, 0.5, 1],
    format: percent,
    series: stacked([
      ['from the cache', '#cfd4dc', sample => sample.requests - sample.waited - sample.pending - sample.errors],
      ['waited', INK, sample => sample.waited],
      ['not answered yet', PENDING, sample => sample.pending],
      ['failed', BAD, sample => sample.errors],
    ]),
  }),
  chart('queries', {
    height: 110,
    // Like a log scale, but with a zero: one query and two hundred both have to show.
    scale: { distr: 4, asinh: 1, range: (_, __, max) => [0, Math.max(40, max * 1.2)] },
    ticks: [0, 1, 3, 10, 30, 100, 300],
    format: count,
    series: [
      { name: 'running at once', ...bars('#b9c0cb'), value: sample => sample.peakQueries, text: sample => counted(sample.peakQueries) },
      { name: 'finished', ...bars(INK), value: sample => sample.queries, text: sample => counted(sample.queries) },
    ],
  }),
  chart('age', {
    height: 100,
    timeAxis: true,
    scale: { range: (_, __, max) => [0, Math.max(10, max + 1)] },
    format: seconds => `${seconds} s`,
    series: [{
      name: 'oldest served',
      ...line(INK, 1.4),
      value: sample => sample.maxAgeSeconds,
      text: sample => sample.maxAgeSeconds === null ? 'none' : `${sample.maxAgeSeconds} s`,
    }],
  }),
];

export function drawCharts(latest = state) {
  state = latest;
  charts.forEach(draw => draw());
  const marks = state.marks.slice(-8).map(mark => `${mark.label} at ${clock(spanOf(mark, state.now)[0])}`);
  write('marks', marks.length ? `Marked: ${marks.join(', ')}.` : '');
}

function chart(id, { height, scale, ticks, format, series, labelled = false, timeAxis = false }) {
  const legend = element('ul');
  const area = element('div');
  legend.className = 'legend';
  area.className = 'plot';
  area.tabIndex = 0;
  area.setAttribute('role', 'slider');
  area.setAttribute('aria-label', `${id}, second by second`);
  $(id).querySelector('figcaption').append(legend);
  $(id).append(area);

  const axis = { stroke: '#5b6575', font: `11px ${FONT}`, ticks: { show: false }, grid: { stroke: INK + '14', width: 1 } };
  const plot = new uPlot({
    width: area.clientWidth,
    height,
    padding: [labelled ? 18 : 6, 4, timeAxis ? 0 : 6, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { range: (_, first, last) => [Math.min(first - 0.5, last - 60), last + 0.5] }, y: scale },
    axes: [
      { ...axis, show: timeAxis, size: 24, space: 90, grid: { show: false }, values: '{HH}:{mm}:{ss}' },
      { ...axis, size: 56, ...(ticks && { splits: (_, __, ___, max) => ticks.filter(tick => tick <= max), filter: (_, all) => all }), values: (_, all) => all.map(format) },
    ],
    series: [{}, ...series.map(({ stroke, fill, width, paths }) =>
      ({ stroke, fill, width, ...(paths && { paths }), points: { show: false } }))],
    hooks: { drawClear: [self => drawBackdrop(self, state, chosen(), labelled)] },
  }, [[], ...series.map(() => [])], area);
  new ResizeObserver(() => plot.setSize({ width: area.clientWidth, height })).observe(area);
  letUserChoose(area, plot);

  return () => {
    plot.setData([state.samples.map(timeOf), ...series.map(({ value }) => state.samples.map(value))]);
    const sample = chosen() ?? state.samples.at(-1);
    if (!sample) return;
    legend.replaceChildren(element('li', describe(sample)), ...series.map(({ name, colour, text }) => {
      const item = element('li', `${name} `);
      item.style.setProperty('--colour', colour);
      item.append(element('b', text(sample)));
      return item;
    }));
    if (chosenAt) area.setAttribute('aria-valuetext', [...legend.children].map(item => item.textContent).join(', '));
  };
}

function describe(sample) {
  const start = timeOf(sample) - 0.5;
  if (sample.at !== chosenAt) return clock(start);
  const marks = state.marks.filter(mark => {
    const [from, to] = spanOf(mark, state.now);
    return from < start + 1 && to >= start;
  });
  return [`${clock(start)} ${sample.strategy}`, ...marks.map(mark => mark.label)].join(', ');
}

function letUserChoose(area, plot) {
  const choose = index => {
    chosenAt = index === undefined ? undefined
      : state.samples[Math.min(Math.max(index, 0), state.samples.length - 1)]?.at;
    drawCharts();
  };
  area.onpointerdown = area.onpointermove = event =>
    choose(plot.posToIdx(event.clientX - plot.over.getBoundingClientRect().left));
  // A finger hides what it points at, so its choice stays after it lifts.
  area.onpointerleave = event => event.pointerType === 'mouse' && choose(undefined);
  area.onblur = () => choose(undefined);
  area.onkeydown = event => {
    const last = state.samples.length - 1;
    const now = chosen() ? state.samples.indexOf(chosen()) : last;
    const moves = { ArrowLeft: now - 1, ArrowRight: now + 1, PageUp: now - 10, PageDown: now + 10, Home: 0, End: last, Escape: undefined };
    if (event.key in moves) {
      event.preventDefault();
      choose(moves[event.key]);
    }
  };
}
