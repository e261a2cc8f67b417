"""Small figures that are drawn out of sight during the set-up, so that the Run page opens quickly."""

from clauselens_dashboard.figures.base import Figure, figure, floats, name_axis


def figures() -> dict[str, Figure]:
    """By the id of the graph that takes each over. They have the kinds of marks that the real ones have."""
    places = {"x": [1, 2], "y": [0, 1]}
    bars = places | {"type": "bar", "orientation": "h"}
    line = places | {"type": "scatter", "mode": "lines+markers+text", "text": ["1", "2"]}
    points = {name: floats([0, 1]) for name in "xyz"} | {"type": "scatter3d", "mode": "markers"}
    shapes = [points | {"marker": {"symbol": symbol}} for symbol in ("square", "circle")]
    hidden = {f"{name}axis": {"visible": False} for name in "xyz"}
    return {
        "importance": figure([bars, line], yaxis=name_axis(["a", "b"])),
        "ranges": figure([bars, line], yaxis=name_axis(["a", "b"])),
        "curve": figure([line]),
        "clusters": figure(shapes, scene=hidden | {"dragmode": "orbit"}, dragmode="orbit", showlegend=True),
    }
