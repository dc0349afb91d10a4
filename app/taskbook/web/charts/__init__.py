"""Charts as Plotly's plain JSON, one module a page. `static/charts.js` draws them."""
