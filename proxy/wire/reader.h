/* Takes one message at a time out of a byte stream, with or without SASL frames. */
#pragma once

#include "wire/message.h"

typedef enum {
    READ_MORE,
    READ_DONE,
    READ_SHARED_FRAME, /* the message is whole, but its last frame goes on */
    READ_MALFORMED,
} ReadStatus;

typedef struct {
    gboolean framed;
    guint32 frame_left;
    guint64 bytes_read; /* of the current message; 0 between messages */
    Scanner scanner;
} Reader;

/* Appends what `in` holds of the current message to `message`. */
ReadStatus reader_collect(Reader *reader, struct evbuffer *in, Message *message);
/* Moves what `in` holds of the current message to `out`, frames and all. */
ReadStatus reader_stream(Reader *reader, struct evbuffer *in, struct evbuffer *out);
