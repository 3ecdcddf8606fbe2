// Draws each chart from the JSON that follows it, and then marks the page as drawn.
(async () => {
  for (const chart of document.querySelectorAll(".chart")) {
    const figure = JSON.parse(chart.nextElementSibling.textContent);
    await Plotly.newPlot(chart, figure.data, figure.layout, {
      responsive: true,
      displaylogo: false,
      modeBarButtons: [["toImage"], ["zoom2d", "pan2d", "zoomOut2d", "resetScale2d"]],
      toImageButtonOptions: { format: "svg", filename: chart.id },
    });
    // The page can be read and scrolled while the rest is drawn.
    await new Promise((resume) => setTimeout(resume));
  }
})().finally(() => {
  document.body.dataset.drawn = "true";
});
