#include "session/inquiry.h"

typedef struct {
    InquirySetup setup;
    Interview *interview;
    GString *sql;
    UnskewOptions *options;
    Round round;
    struct event *slow_timer;
} Inquiry;

static void finish(Inquiry *inquiry, gboolean closing)
{
    event_free(inquiry->slow_timer);
    inquiry->setup.on_end(inquiry->interview->link, closing, inquiry->interview->gaps, inquiry->setup.data);
    interview_free(inquiry->interview);
    g_string_free(inquiry->sql, TRUE);
    unskew_options_free(inquiry->options);
    g_free(inquiry);
}

/* A round's answers can make the questions of later rounds moot, and raise new ones for any round. */
static void advance(Inquiry *inquiry)
{
    UnskewResult **result = inquiry->setup.result;
    Interview *interview = inquiry->interview;

    while (interview_ask(interview, (*result)->questions, inquiry->round)) {
        if (interview->has_new_facts) {
            unskew_result_free(*result);
            *result = unskew_rewrite_with(inquiry->sql->str, inquiry->sql->len, 1, 1, inquiry->options,
                                          interview->facts);
            interview->has_new_facts = FALSE;
            inquiry->round = ROUND_VARIABLES;
        } else if (inquiry->round == ROUND_OPTIONAL) {
            finish(inquiry, FALSE);
            return;
        } else {
            inquiry->round++;
        }
    }
}

static void on_reply(G_GNUC_UNUSED Link *link, gboolean closing, gpointer data)
{
    Inquiry *inquiry = data;

    if (closing || inquiry->setup.interview.operation->phase == OPERATION_CANCELED)
        finish(inquiry, closing);
    else
        advance(inquiry);
}

static void on_slow(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short events, void *data)
{
    Inquiry *inquiry = data;

    inquiry->setup.on_slow(inquiry->interview->link, inquiry->setup.data);
}

void inquiry_start(Link *link, const Message *execute, Text sql, const UnskewOptions *options,
                   const InquirySetup *setup)
{
    Inquiry *inquiry = g_new(Inquiry, 1);

    *inquiry = (Inquiry){
        .setup = *setup,
        .sql = g_string_new_len(sql.bytes, (gssize)sql.length),
        .options = unskew_options_copy(options),
        .slow_timer = event_new(link_event_base(link), -1, EV_PERSIST, on_slow, inquiry),
    };
    inquiry->setup.interview.on_reply = on_reply;
    inquiry->setup.interview.data = inquiry;
    inquiry->interview = interview_new(link, execute, &inquiry->setup.interview);
    event_add(inquiry->slow_timer, &(struct timeval){.tv_sec = SLOW_SECONDS});
    advance(inquiry);
}
