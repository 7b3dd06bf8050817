#include "wire/reader.h"

#define FRAME_HEADER_BYTES 4

static void consume(Reader *reader, struct evbuffer *in, struct evbuffer *out, gsize length)
{
    reader->bytes_read += length;
    if (out)
        evbuffer_remove_buffer(in, out, length);
    else
        evbuffer_drain(in, length);
}

static ReadStatus read_message(Reader *reader, struct evbuffer *in, Message *message, struct evbuffer *out)
{
    if (reader->bytes_read == 0)
        scanner_start_message(&reader->scanner);

    while (evbuffer_get_length(in) > 0) {
        if (reader->framed && reader->frame_left == 0) {
            const guint8 *header = evbuffer_pullup(in, FRAME_HEADER_BYTES);
            if (!header)
                break;
            reader->frame_left = wire_get_u32(header);
            if (reader->frame_left > G_MAXINT32)
                return READ_MALFORMED;
            if (message)
                g_array_append_val(message->frames, reader->frame_left);
            consume(reader, in, out, FRAME_HEADER_BYTES);
            continue;
        }

        gsize offered = MAX(evbuffer_get_contiguous_space(in), 1);
        if (reader->framed)
            offered = MIN(offered, reader->frame_left);
        const guint8 *bytes = evbuffer_pullup(in, (ev_ssize_t)offered);
        gsize taken = scanner_feed(&reader->scanner, bytes, offered);
        if (message)
            g_byte_array_append(message->body, bytes, taken);
        if (reader->framed)
            reader->frame_left -= taken;
        consume(reader, in, out, taken);

        if (reader->scanner.state == SCAN_MALFORMED)
            return READ_MALFORMED;
        if (scanner_is_done(&reader->scanner)) {
            reader->bytes_read = 0;
            return reader->frame_left == 0 ? READ_DONE : READ_SHARED_FRAME;
        }
    }
    return READ_MORE;
}

ReadStatus reader_collect(Reader *reader, struct evbuffer *in, Message *message)
{
    return read_message(reader, in, message, NULL);
}

ReadStatus reader_stream(Reader *reader, struct evbuffer *in, struct evbuffer *out)
{
    return read_message(reader, in, NULL, out);
}
