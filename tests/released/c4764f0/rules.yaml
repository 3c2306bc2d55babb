- id: tile-offline
  category: runtime
  title: Tile {tile} is offline
  match: 'tile (?P<tile>\d+) is offline'
  group_by: tile
  why: The tile was taken out of service.
  next: [Choose another tile.]
  examples: ['RuntimeError: tile 3 is offline']
