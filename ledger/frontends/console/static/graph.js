// A layered drawing: whatever comes first lies to the left of what rests on it.

// A phone shows two layers side by side.
const NODE = { ...(innerWidth < 560 ? { width: 152, across: 28 } : { width: 210, across: 44 }), height: 66, down: 12, lane: 6 };
const MOST_LANES = 3000;

// All that one task waits for, and all that waits for it.
function chainOf(graph, subject) {
  const reach = (from, to) => {
    const next = new Map();
    for (const edge of graph.edges) next.set(edge[from], [...(next.get(edge[from]) ?? []), edge[to]]);
    const found = new Set([subject]);
    for (const each of found) next.get(each)?.forEach((other) => found.add(other));
    return found;
  };
  const chain = new Set([...reach(0, 1), ...reach(1, 0)]);
  const nodes = graph.nodes.filter((node) => chain.has(node.subject));
  const edges = graph.edges.filter((ends) => ends.every((end) => chain.has(end)));
  return { ...graph, nodes, edges, left_out: chain.size - nodes.length };
}

// `measure` gives each place its height.
function layOut(nodes, edges, measure) {
  const places = new Map(nodes.map((node) => [node.subject, { node, before: [], after: [], cut: 0 }]));
  for (const [from, to] of edges) {
    const drawn = [from, to].filter((end) => places.has(end)).map((end) => places.get(end));
    if (drawn.length === 1) drawn[0].cut += 1;
    else if (drawn.length && from !== to) join(...drawn);
  }
  const all = [...places.values()];
  const isLinked = (place) => place.before.length + place.after.length > 0;
  const linked = all.filter(isLinked);
  measure(linked);
  assignLayers(linked);
  const lanes = { left: MOST_LANES };
  const drawing = { places: [], width: 0, height: 0 };
  for (const group of components(linked)) {
    const members = [...group, ...addLanes(group, lanes)];
    drawing.height = arrange(members, drawing.height) + NODE.down;
    drawing.places.push(...members);
  }
  for (const place of drawing.places) drawing.width = Math.max(drawing.width, place.x + NODE.width);
  return { ...drawing, loose: all.filter((place) => !isLinked(place)) };
}

function join(from, to) {
  from.after.push(to);
  to.before.push(from);
}

// Without recursion, since a chain may be thousands long. What lies on a cycle stays where it got to.
function assignLayers(places) {
  for (const place of places) Object.assign(place, { layer: 0, waits: place.before.length });
  const ready = places.filter((place) => !place.waits);
  for (const place of ready) {
    for (const next of place.after) {
      next.layer = Math.max(next.layer, place.layer + 1);
      if (!--next.waits) ready.push(next);
    }
  }
}

function components(places) {
  const seen = new Set();
  const groups = [];
  for (const start of places) {
    if (seen.has(start)) continue;
    const group = new Set([start]);
    for (const place of group) {
      seen.add(place);
      for (const next of [...place.before, ...place.after]) group.add(next);
    }
    groups.push([...group]);
  }
  return groups;
}

// An edge that skips layers gets a lane in each, so that it never runs behind a node.
function addLanes(group, lanes) {
  const added = [];
  for (const from of group) {
    for (const to of from.after.filter((next) => next.layer > from.layer + 1)) {
      if ((lanes.left -= to.layer - from.layer - 1) < 0) return added;
      from.after.splice(from.after.indexOf(to), 1);
      to.before.splice(to.before.indexOf(from), 1);
      let last = from;
      while (last.layer + 1 < to.layer) {
        const lane = { layer: last.layer + 1, before: [], after: [] };
        join(last, lane);
        added.push((last = lane));
      }
      join(last, to);
    }
  }
  return added;
}

// Each place goes as near as it can to the middle of what it rests on. Returns the lowest edge.
function arrange(places, top) {
  const layers = [];
  for (const place of places) (layers[place.layer] ??= []).push(place);
  let bottom = top;
  layers.forEach((layer) => {
    for (const place of layer) {
      const ys = place.before.map((earlier) => earlier.y).filter((y) => y !== undefined);
      place.wanted = ys.length ? ys.reduce((sum, y) => sum + y) / ys.length : top;
    }
    let free = top;
    for (const place of layer.sort((one, other) => one.wanted - other.wanted)) {
      const half = (place.height ?? NODE.lane) / 2;
      place.x = place.layer * (NODE.width + NODE.across);
      place.y = Math.max(free + half, place.wanted - (layer.length > 1 ? NODE.height / 2 : 0));
      free = place.y + half + (place.node ? NODE.down : NODE.lane);
      bottom = Math.max(bottom, place.y + half);
    }
  });
  return bottom;
}

function edgePath(from, to) {
  const [start, bend] = [from.x + NODE.width, NODE.across / 2];
  const curve = `M${start} ${from.y}C${start + bend} ${from.y} ${to.x - bend} ${to.y} ${to.x} ${to.y}`;
  return curve + (to.node ? "m-6 -4l6 4l-6 4" : `h${NODE.width}`);
}
