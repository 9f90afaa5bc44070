"""Where rows live. An algorithm is a summary of one block, an associative merge and a finishing step."""

from covey.blocks.memory import MemoryBlocks
from covey.blocks.source import Block, Blocks
from covey.blocks.sparse import SparseBlocks
from covey.blocks.stream import Stream, streamed
from covey.blocks.streamed_blocks import StreamedBlocks

__all__ = ["Block", "Blocks", "MemoryBlocks", "SparseBlocks", "Stream", "StreamedBlocks", "streamed"]
