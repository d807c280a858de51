// Draws each figure from the specification inside it, and offers it as PNG and SVG in its menu.
for (const figure of document.querySelectorAll("figure[data-name]")) {
  const spec = JSON.parse(figure.querySelector("script").textContent);
  const hasManyMarks = spec.data?.format?.type === "csv";
  const { view } = await vegaEmbed(figure.querySelector(".plot"), spec, {
    mode: "vega-lite",
    renderer: hasManyMarks ? "canvas" : "svg",
    actions: { export: true, source: false, compiled: false, editor: false },
    downloadFileName: figure.dataset.name,
    scaleFactor: { png: 2, svg: 1 },
  });
  figure.view = view;
}
document.body.dataset.drawn = "true";
