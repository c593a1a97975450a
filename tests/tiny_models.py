"""Models of each kind that load in a moment. Each function fills a folder, and returns its name."""

import random
import string

import torch

WORDS = "how do i can you what is the a best way to learn cook rice chess fast card lost my , new old cheap".split()  # noqa: SIM905
TEMPLATE = (
    "{% for one in messages %}<turn>{{ one.role }}\n{{ one.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
)


def t5(folder, decoder_layers=1):
    """With random weights."""
    from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

    pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in WORDS), *string.ascii_letters, *"?'.:"]
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_heads": 2, "num_layers": 1}
    T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0).save_pretrained(folder)
    torch.manual_seed(0)
    config = T5Config(vocab_size=len(pieces), num_decoder_layers=decoder_layers, decoder_start_token_id=0, **sizes)
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)


def causal(folder, chats=False):
    """With random weights, and pieces of bytes, as real ones have."""
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    from lightning_upsa.models.writer import SYSTEM

    texts, pieces = [SYSTEM, "Paraphrase:\nResult:", " " + " ".join(WORDS)], ByteLevelBPETokenizer()
    pieces.train_from_iterator(texts, 600, 1, show_progress=False, special_tokens=["<turn>", "</s>"])
    special = {"bos_token": "<turn>", "eos_token": "</s>", "chat_template": TEMPLATE if chats else None}
    PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, **special).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = LlamaConfig(vocab_size=pieces.get_vocab_size(), bos_token_id=0, eos_token_id=1, **sizes)
    LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def talking(name):
    """Train a generator just enough to write a few of its prompt's words and stop, which a random one never does."""
    from lightning_upsa.models.writer import Writer

    writer, rng = Writer(name, 0, "").requires_grad_(True), random.Random(0)
    optimizer, words = torch.optim.Adam(writer.parameters(), 0.01), [word for word in WORDS if word != ","]
    for _ in range(60):
        texts = [rng.sample(words, rng.randint(4, 6)) for _ in range(8)]
        batch = writer.encode([f"Paraphrase: {' '.join(one)}" for one in texts], [" ".join(one[:3]) for one in texts])
        optimizer.zero_grad()
        writer(**batch).mean().backward()
        optimizer.step()
    writer.network.save_pretrained(name)
    return name


def entailment(folder, labels=("contradiction", "entailment", "neutral")):
    """A DeBERTa with random weights, which tells distances of up to 8 pieces apart."""
    from transformers import BertTokenizer, DebertaV2Config, DebertaV2ForSequenceClassification

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"vocab_size": len(pieces), "hidden_size": 16, "pooler_hidden_size": 16, "intermediate_size": 16}
    layers = {"num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.3}
    places = {"relative_attention": True, "position_buckets": 8, "pos_att_type": ["p2c", "c2p"], "share_att_key": True}
    torch.manual_seed(0)
    config = DebertaV2Config(**sizes, **layers, **places, id2label=dict(enumerate(labels)))
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    return str(folder)
