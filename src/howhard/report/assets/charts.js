"use strict";

// Row labels are page text above each row, so they can use the whole width of a phone.
function addRowLabels(holder, layout) {
  const [bottom, top] = layout.yaxis.range;
  const plotHeight = layout.height - layout.margin.t - layout.margin.b;
  layout.meta.row_labels.forEach((text, row) => {
    const label = document.createElement("div");
    label.className = "row-label";
    label.textContent = label.title = text;
    label.style.top = `${layout.margin.t + (plotHeight * (row - top)) / (bottom - top) - 26}px`;
    holder.append(label);
  });
}

for (const holder of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(holder.firstElementChild.textContent);
  const plot = holder.appendChild(document.createElement("div"));
  Plotly.newPlot(plot, data, layout, { responsive: true, displayModeBar: false });
  if (layout.meta) addRowLabels(holder, layout);
  holder.closest("details")?.addEventListener("toggle", () => Plotly.Plots.resize(plot));
}
