"""Items and Sessions as HTML, for live pages, table cells and files alike. Nothing here knows Datasette."""
