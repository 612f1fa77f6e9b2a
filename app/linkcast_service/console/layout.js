// Where a subgraph's nodes go. Each of the graph's nodes keeps one row at every scale, and those that merge are given
// adjacent rows, so that a merged node is simply a taller box around the same names.

export const nodeKey = ({ side, id }) => `${side}:${id}`;

// For each node, its steps from the source and from the target. As for labels, no path passes through the other end.
export function distances({ nodes, edges }) {
  const neighbors = nodes.map(() => []);
  for (const [one, other] of edges) {
    neighbors[one].push(other);
    neighbors[other].push(one);
  }
  const [fromSource, fromTarget] = [0, 1].map((end) => {
    const steps = nodes.map((_, at) => (at < 2 ? 0 : Infinity));
    const queue = [end];
    for (const node of queue) {
      for (const other of neighbors[node].filter((at) => steps[at] === Infinity)) {
        steps[other] = steps[node] + 1;
        queue.push(other);
      }
    }
    return steps;
  });
  return nodes.map((_, at) => [fromSource[at], fromTarget[at]]);
}

// -1 if nearer to the source, 1 if nearer to the target, and 0 in between.
export const lane = ([fromSource, fromTarget]) => Math.sign(fromSource - fromTarget) || 0;

// The row of each node but the ends, by its key: the source's side at the top, and the target's at the bottom.
export function assignRows(subgraphs) {
  const [finest] = subgraphs;
  const lanes = new Map(distances(finest).map((steps, at) => [nodeKey(finest.nodes[at].members[0]), lane(steps)]));
  const ranks = new Map();
  for (const { nodes } of [...subgraphs].reverse()) {
    nodes.slice(2).forEach(({ members }, group) => {
      const keys = members.map(nodeKey);
      const lean = keys.reduce((sum, key) => sum + lanes.get(key), 0) / keys.length;
      for (const key of keys) ranks.set(key, [...(ranks.get(key) ?? []), lean, group]);
    });
  }
  const compare = ([, one], [, other]) => one.map((rank, at) => rank - other[at]).find(Boolean) ?? 0;
  return new Map([...ranks].sort(compare).map(([key], row) => [key, row]));
}
