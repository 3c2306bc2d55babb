"""How much input is read and kept. docs/reference/inputs.md states these."""

KIB = 1024
MIB = 1024 * KIB

# Files are streamed in pieces of this size.
CHUNK = MIB
XML_DEPTH = 100
# A report with a longer tag is read in memory, as a damaged one is.
XML_TAG = 24 * MIB
ARCHIVE_DEPTH = 4
ARCHIVE_MEMBERS = 100_000
# An archive may expand to the larger of the first two, and never beyond the third.
EXPANSION_FLOOR = 256 * MIB
EXPANSION_RATIO = 200
EXPANSION_CEILING = 16 * 1024 * MIB
# A report that a log prints, or a part of a log that is in a file of its own.
EMBEDDED = 256 * MIB

# Longer texts keep their start and their end.
TEXT = MIB
LINE = 64 * KIB
MESSAGE = 32 * KIB
TRACEBACK = 64 * KIB
OUTPUT = 64 * KIB
