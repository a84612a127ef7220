const views = JSON.parse(document.getElementById("views").textContent);
const chooser = document.getElementById("run");
const TURBO = ["#30123b", "#4662d7", "#36aaf9", "#1ae4b6", "#72fe5e", "#c8ef34", "#faba39", "#f66b19", "#ca2a04", "#7a0403"];

// Plotly reads tags in labels.
const asText = (words) => words.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function surface(run) {
  const lighting = { ambient: 0.65, diffuse: 0.6, specular: 0.1, facenormalsepsilon: 0, vertexnormalsepsilon: 0 };
  const trace = { type: "mesh3d", ...views.meshes[run.mesh].arrays, color: "#b8c0c8", hoverinfo: "skip", lighting };
  const map = views.maps[run.map];
  if (!map) return trace;
  const tickvals = [0, 64, 128, 191, 255];
  const ticktext = tickvals.map((level) => `${(100 * map.peak * (level / 255) ** 2).toFixed(0)}%`);
  const colorscale = TURBO.map((colour, n) => [n / (TURBO.length - 1), colour]);
  const colorbar = { tickvals, ticktext, thickness: 12, len: 0.8 };
  return { ...trace, intensity: map.levels, cmin: 0, cmax: 255, colorscale, colorbar };
}

// Annotations are drawn over the mesh, so a keypoint on the far side still shows.
function markers(run) {
  const { low, high } = views.meshes[run.mesh];
  const middle = (low[1] + high[1]) / 2;
  return run.names.map((name, n) => {
    const [x, y, z] = run.places.map((axis) => axis[n]);
    const error = run.errors_px[n] === null ? "never in frame" : `${run.errors_px[n].toPrecision(3)} px`;
    const hovertext = `${error}<br>at ${run.points_mm[n].join(", ")} mm`;
    const look = { ax: 0, ay: (y > middle ? -1 : 1) * (20 + 16 * (n % 2)), arrowhead: 6, arrowwidth: 1.3, arrowcolor: "#e6007e", bgcolor: "#ffffffd0" };
    return { x, y, z, text: asText(name), hovertext, ...look };
  });
}

function layout(run) {
  const { low, high } = views.meshes[run.mesh];
  const margin = 0.1 * (high[0] - low[0]);
  const axis = (n) => ({ visible: false, range: [low[n] - margin, high[n] + margin] });
  const side = (n) => (3.4 * (high[n] - low[n] + 2 * margin)) / (high[0] - low[0] + 2 * margin);
  const scene = {
    xaxis: axis(0),
    yaxis: axis(1),
    zaxis: axis(2),
    aspectratio: { x: side(0), y: side(1), z: side(2) },
    camera: { eye: { x: 0, y: -0.5, z: 2 }, up: { x: 0, y: 1, z: 0 } },
    dragmode: "orbit",
    annotations: markers(run),
  };
  return { scene, margin: { l: 0, r: 0, t: 0, b: 0 }, uirevision: run.mesh };
}

function show(number) {
  const run = views.runs[number];
  chooser.selectedIndex = number;
  document.getElementById("shown").replaceChildren(document.querySelectorAll("template")[number].content.cloneNode(true));
  const colours = run.map ? "Colour is the share of views with a feature there. " : "";
  document.getElementById("legend").textContent = `${colours}Drag to turn; point at a label for its error.`;
  Plotly.react("mesh", [surface(run)], layout(run), { displayModeBar: false, responsive: true });
}

chooser.addEventListener("change", () => show(chooser.selectedIndex));
for (const link of document.querySelectorAll("a[data-run]")) {
  link.addEventListener("click", () => show(Number(link.dataset.run)));
}
show(0);
