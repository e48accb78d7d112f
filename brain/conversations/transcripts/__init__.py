"""Readers that turn a client's transcript into events, a row at a time."""

from .claude_code import ClaudeCodeReader
from .codex import CodexReader
from .gemini import GeminiReader
from .reader import Reader

READERS: dict[str, type[Reader]] = {
    reader.client: reader for reader in (ClaudeCodeReader, CodexReader, GeminiReader)
}
