// Draws each figure from the specification inside it, and offers it as PNG and SVG in its menu.
for (const figure of document.querySelectorAll("figure[data-name]")) {
  const spec = JSON.parse(figure.querySelector("script").textContent);
  const hasManyMarks = spec.data?.format?.type === "csv";
  const plot = figure.querySelector(".plot");
  // On a phone, a legend in one row would be cut off.
  if (plot.clientWidth < 400) spec.config.legend.columns = hasManyMarks ? 2 : 3;
  const { view } = await vegaEmbed(plot, spec, {
    mode: "vega-lite",
    renderer: hasManyMarks ? "canvas" : "svg",
    actions: { export: true, source: false, compiled: false, editor: false },
    downloadFileName: figure.dataset.name,
    scaleFactor: { png: 2, svg: 1 },
  });
  figure.view = view;
}
document.body.dataset.drawn = "true";
