"""Paraphrase by prompting an instruction-tuned model, as a user might instead of a search. For comparisons alone."""

from collections.abc import Sequence

import torch

from lightning_upsa.errors import UpsaError
from lightning_upsa.models.hub import load_pretrained
from lightning_upsa.text.batches import by_length

PROMPT = "Paraphrase this sentence: {}"
EXAMPLES = {  # model-written, and shown to a chat model as earlier turns
    "How do I reset my password?": "What is the way to reset my password?",
    "The bridge was built by the city in 1932.": "In 1932, the city constructed the bridge.",
}
BATCH = 16


class PromptedModel:
    """A text-to-text or chat model that is prompted to paraphrase."""

    def __init__(self, name: str, device: str, beams: int = 4, prompt: str = PROMPT, temperature: float = 0) -> None:
        self.model, self.tokenizer = load_pretrained(name, "generator", "--rival")
        self.model.to(device)
        self.decoding = {"num_beams": beams, "do_sample": temperature > 0, "temperature": temperature or None}
        self.prompt, self.chats = prompt, not self.model.config.is_encoder_decoder
        if self.chats and not self.tokenizer.chat_template:
            raise UpsaError(f"{name} takes no instructions: give --rival a text-to-text model or a chat model")

    @torch.inference_mode()
    def outputs(self, texts: Sequence[str]) -> list[str]:
        """Return the first line of the model's reply for each text."""
        found: dict[str, str] = {}
        for rows in by_length([*map(len, texts)], BATCH):
            batch = [texts[row] for row in rows]
            inputs = self.tokenizer(
                [*map(self._format_prompt, batch)],
                padding=True,
                padding_side="left" if self.chats else "right",
                split_special_tokens=False,
                return_tensors="pt",
            ).to(self.model.device)
            longest = 10 + 3 * len(self.tokenizer.tokenize(batch[-1])) // 2
            tokens = self.model.generate(**inputs, **self.decoding, max_new_tokens=longest)
            replies = tokens[:, inputs["input_ids"].shape[1] :] if self.chats else tokens
            for text, reply in zip(batch, self.tokenizer.batch_decode(replies, skip_special_tokens=True), strict=True):
                found[text] = reply.strip().partition("\n")[0]
        return [found[text] for text in texts]

    def _format_prompt(self, text: str) -> str:
        if not self.chats:
            return self.prompt.format(text)
        turns = [{"role": "system", "content": "You paraphrase sentences."}]
        for asked, reply in EXAMPLES.items():
            turns += [{"role": "user", "content": self.prompt.format(asked)}, {"role": "assistant", "content": reply}]
        turns.append({"role": "user", "content": self.prompt.format(text)})
        return self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
