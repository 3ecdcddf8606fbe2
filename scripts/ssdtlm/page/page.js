// Draws each chart from the JSON that follows it, and then marks the page as drawn.

function save(name, type, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// The chart as it is zoomed now, with its title and legend.
async function svgOf(chart, alone) {
  const figure = JSON.parse(JSON.stringify({ data: chart.data, layout: chart.layout }));
  Object.assign(figure.layout, structuredClone(alone), { autosize: false });
  const { width, height } = alone;
  return Plotly.toImage(figure, { format: "svg", width, height, imageDataOnly: true });
}

// Listed ticks run out as one zooms in. Plotly's own then take over, in the axis's unit.
function keepTicks(chart) {
  const changes = {};
  for (const [name, axis] of Object.entries(chart.layout)) {
    if (!axis?.unit || !axis.tickvals || !axis.range || axis.fixedrange) continue;
    const [low, high] = axis.range.map((end) => (axis.type === "log" ? 10 ** end : end));
    const areFew = axis.tickvals.filter((tick) => low <= tick && tick <= high).length < 2;
    if (areFew === (axis.tickmode === "auto")) continue;
    changes[`${name}.tickmode`] = areFew ? "auto" : "array";
    changes[`${name}.ticksuffix`] = areFew ? ` ${axis.unit}` : "";
    changes[`${name}.tickformat`] = areFew ? ",.9~r" : "";
  }
  if (Object.keys(changes).length) Plotly.relayout(chart, changes);
}

// A legend that wraps in a narrow window would be cut off, and would squeeze the plot.
async function fitLegend(chart) {
  const entries = chart.querySelector(".legend .scrollbox")?.getBBox().height ?? 0;
  const scrolls = chart.querySelector(".legend .scrollbar")?.getBBox().height > 0;
  if (!scrolls) return;
  chart.style.height = `${Math.max(chart.offsetHeight + entries, 2 * entries + 20)}px`;
  await Plotly.Plots.resize(chart);
}

async function draw(chart) {
  const { data, layout, alone, csv } = JSON.parse(chart.nextElementSibling.textContent);
  await Plotly.newPlot(chart, data, layout, {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["zoom2d", "pan2d", "zoomOut2d", "resetScale2d"]],
  });
  await fitLegend(chart);
  chart.on("plotly_relayout", () => keepTicks(chart));
  chart.on("plotly_buttonclicked", () => chart.scrollIntoView({ block: "nearest" }));
  const [csvButton, svgButton] = chart.parentElement.querySelectorAll(".save button");
  // The byte order mark tells a spreadsheet how to read "µs".
  csvButton.onclick = () => save(`${chart.id}.csv`, "text/csv", `\ufeff${csv}`);
  svgButton.onclick = async () => save(`${chart.id}.svg`, "image/svg+xml", await svgOf(chart, alone));
  csvButton.disabled = svgButton.disabled = false;
}

(async () => {
  for (const chart of document.querySelectorAll(".chart")) {
    await draw(chart);
    // The page can be read and scrolled while the rest is drawn.
    await new Promise((resume) => setTimeout(resume));
  }
})().finally(() => {
  document.body.dataset.drawn = "true";
});
