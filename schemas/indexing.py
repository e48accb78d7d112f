"""What passes through the `Index` workflow: counts, and no words."""

from pydantic import BaseModel, Field

STEPS_A_RUN = 200


class Indexed(BaseModel):
    notes: int = 0
    sections: int = 0
    changed: int = Field(default=0, description="Files that were read.")
    embedded: int = Field(default=0, description="Vectors that were computed.")
    without_vectors: int = Field(default=0, description="Sections that only keywords can find so far.")


class IndexJob(BaseModel):
    sections_a_step: int = Field(default=4096, ge=1)
    so_far: Indexed | None = Field(default=None, description="Set once the notes have been read.")


class EmbeddedSlice(BaseModel):
    embedded: int = 0
    without_vectors: int
    has_more: bool = Field(default=False, description="Some are left, and the embedder is getting on.")
