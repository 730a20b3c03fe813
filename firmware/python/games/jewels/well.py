"""The rules. They draw nothing and make no sound: they only emit signals."""

import kit
from assets import jewel_image

COLUMNS, ROWS, KINDS, VANISHING = 6, 13, 5, 6
FIRST_COLUMN, LINE, VANISH_FRAMES, SETTLE_FRAMES = 2, 3, 16, 3
LINES = ((1, 0), (0, 1), (1, 1), (1, -1))

moved, turned, landed, overflowed = kit.Signal(), kit.Signal(), kit.Signal(), kit.Signal()
dealt = kit.Signal()
matched = kit.Signal()
"""With how many jewels."""
vanished = kit.Signal()
"""With the index of a jewel's cell."""


class Well:
    """`step` is whichever of falling, vanishing and settling is going on."""

    def __init__(self) -> None:
        self.grid = kit.Map(jewel_image, COLUMNS, ROWS)
        self.piece, self.coming = kit.Map(jewel_image, 1, LINE), kit.Map(jewel_image, 1, LINE)
        self.column = self.row = self.chain = self.wait_frames = 0
        self.fall_frames = 40
        self.roll()

    def roll(self) -> None:
        for at in range(LINE):
            self.piece.cells[at] = self.coming.cells[at]
            self.coming.cells[at] = kit.random(1, KINDS)

    def is_free(self, column: int, row: int) -> bool:
        return 0 <= column < COLUMNS and row < ROWS and not self.grid.cell(column, row)

    def deal(self) -> None:
        """`row` is that of the piece's lowest jewel."""
        self.roll()
        self.column, self.row, self.chain = FIRST_COLUMN, 0, 0
        self.wait_frames, self.step = self.fall_frames, self.fall
        (dealt if self.is_free(self.column, 0) else overflowed).emit()

    def fall(self) -> None:
        way = kit.repeated(kit.RIGHT) - kit.repeated(kit.LEFT)
        if way and self.is_free(self.column + way, self.row):
            self.column += way
            moved.emit()
        if kit.pressed(kit.A | kit.B | kit.UP):
            cells = self.piece.cells
            cells[0], cells[1], cells[2] = cells[2], cells[0], cells[1]
            turned.emit()
        self.wait_frames -= self.fall_frames // 2 if kit.held(kit.DOWN) else 1
        if self.wait_frames <= 0:
            self.wait_frames = self.fall_frames
            if self.is_free(self.column, self.row + 1):
                self.row += 1
            else:
                self.land()

    def land(self) -> None:
        for at in range(LINE):
            self.grid.set_cell(self.column, self.row - LINE + 1 + at, self.piece.cells[at])
        landed.emit()
        self.match()

    def match(self) -> None:
        cells, cell = self.grid.cells, self.grid.cell
        found: set[int] = set()
        for at in range(len(cells)):
            kind, column, row = cells[at], at % COLUMNS, at // COLUMNS
            if kind:
                for x, y in LINES:
                    if cell(column - x, row - y) == kind == cell(column + x, row + y):
                        found.update((at - x - y * COLUMNS, at, at + x + y * COLUMNS))
        if not found:
            self.deal()
            return
        for at in found:
            cells[at] = VANISHING
        self.chain += 1
        self.wait_frames, self.step = VANISH_FRAMES, self.vanish
        matched.emit(len(found))

    def vanish(self) -> None:
        self.wait_frames -= 1
        if not self.wait_frames:
            cells = self.grid.cells
            for at in range(len(cells)):
                if cells[at] == VANISHING:
                    cells[at] = 0
                    vanished.emit(at)
            self.step = self.settle

    def settle(self) -> None:
        self.wait_frames += 1
        if self.wait_frames % SETTLE_FRAMES:
            return
        cells, any_fell = self.grid.cells, False
        for at in range(len(cells) - 1, COLUMNS - 1, -1):
            if cells[at - COLUMNS] and not cells[at]:
                cells[at], cells[at - COLUMNS], any_fell = cells[at - COLUMNS], 0, True
        if not any_fell:
            self.match()
