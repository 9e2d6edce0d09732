/* A file is loaded with everything allowed and every finding passed on, and only then is each finding given
 * its weight. So one that is ignored or known can neither stop a check nor use up the cap. */
#include "host/judge.h"

#include <stdlib.h>

typedef struct {
    const irp_court *court;
    irp_terms terms;
    irp_report_part part;
    irp_ruling ruling;
    bool has_known_error;
    bool is_unsettled; /* what was found may not be all that there is to record */
} hearing;

/* These say nothing about the file's content, so no baseline may hold them. */
static bool is_circumstance(irp_status status) {
    return status == IRP_IO || status == IRP_NO_MEMORY || status == IRP_MISUSE;
}

/* Which of the file's findings with this identity it is, from 1. */
static uint64_t count_instance(hearing *h, const char *identity) {
    json_t *count = json_object_get(h->ruling.tally, identity);
    json_int_t instance = json_integer_value(count) + 1;
    if (count ? json_integer_set(count, instance)
              : json_object_set_new(h->ruling.tally, identity, json_integer(instance)))
        h->part.incomplete = true;
    return (uint64_t)instance;
}

static bool is_known(const hearing *h, const irp_listed_finding *listed) {
    const irp_baseline *baseline = &h->court->baseline;
    if (!h->ruling.key || is_circumstance(listed->finding.status)) return false;
    return baseline->writing ||
           listed->instance <= irp_baseline_count(baseline, h->ruling.key, listed->identity);
}

/* Returns whether the finding changes the verdict. */
static bool weigh(hearing *h, const irp_listed_finding *listed) {
    irp_status status = listed->finding.status, *verdict = &h->ruling.status;
    if (status == IRP_OK) return false;
    if (is_circumstance(status)) h->is_unsettled = true;
    if (listed->baselined) h->has_known_error = true;
    if (listed->baselined || status == *verdict || (*verdict != IRP_OK && status != IRP_INVALID))
        return false;
    *verdict = status;
    return true;
}

static void hear(void *context, const irp_finding *finding) {
    hearing *h = context;
    irp_listed_finding listed = {*finding, irp_find_rule(finding->rule)};
    bool is_warning = finding->severity == IRP_WARNING;
    if (h->terms.ignored[listed.rule] && (is_warning || irp_is_policy_rule(listed.rule))) {
        h->part.findings[IRP_FATE_IGNORED]++;
        return;
    }
    char identity[IRP_IDENTITY_BYTES];
    if (h->ruling.tally) {
        irp_identify_finding(finding, identity);
        listed.identity = identity;
        listed.instance = count_instance(h, identity);
        listed.baselined = is_known(h, &listed);
    }
    if (is_warning && h->terms.switches & IRP_TERM_STRICT) {
        listed.finding.severity = IRP_ERROR;
        listed.finding.status = IRP_INVALID;
    }
    bool decides = weigh(h, &listed);
    irp_fate fate = listed.baselined ? IRP_FATE_BASELINED : (irp_fate)listed.finding.severity;
    if (++h->part.findings[fate] <= h->court->report.max_findings || decides)
        h->court->style->finding(&h->part, &listed);
    else
        h->part.capped = true;
}

/* What these calls return has been heard as findings, and weighed. */
static void apply_policy(hearing *h, const irp_model *model, const irp_options *options) {
    const irp_terms *terms = &h->terms;
    irp_policy policy = {sizeof policy, 0, terms->operators, terms->operator_count, terms->max_memory};
    if (terms->switches & IRP_TERM_REQUIRE_PROVED) policy.flags |= IRP_REQUIRE_PROVED;
    if (terms->switches & (IRP_TERM_STRICT | IRP_TERM_REQUIRE_CHECKED)) policy.flags |= IRP_REQUIRE_CHECKED;
    (void)!irp_check_policy(model, &policy, options);
    if (terms->switches & IRP_TERM_SCAN_NAN) (void)!irp_scan_weights(model, options);
}

static irp_options options_for(hearing *h, uint32_t threads) {
    const irp_vector *bindings = &h->terms.bindings;
    irp_options options = {sizeof options,
                           IRP_ALLOW_ALL,
                           UINT32_MAX,
                           hear,
                           h,
                           threads,
                           IRP_ITEMS(*bindings, irp_binding),
                           IRP_ITEM_COUNT(*bindings, irp_binding)};
    if (h->terms.switches & IRP_TERM_STORED_SHAPES) options.flags |= IRP_STORED_SHAPES;
    if (h->court->has_several || bindings->len > h->court->callers.bindings.len)
        options.flags |= IRP_SPARE_BINDINGS;
    return options;
}

static irp_file *examine(hearing *h, const irp_candidate *candidate, uint32_t threads) {
    irp_options options = options_for(h, threads);
    irp_file *file = NULL;
    if (candidate->problem) {
        irp_checker ck = irp_checker_make(&options);
        IRP_NOTE(&ck, READABLE, "%s%s%s", candidate->problem, candidate->error ? ": " : "",
                 candidate->error ? strerror(candidate->error) : "");
        return NULL;
    }
    irp_status status = irp_load(candidate->path, &options, &file);
    if (file) apply_policy(h, irp_file_model(file), &options);
    /* A file that did not load never passes without a known error to account for it. */
    if (!file && h->ruling.status == IRP_OK && !h->has_known_error) h->ruling.status = status;
    /* A new error that stops the load says nothing of the findings that lie behind it. */
    if (!file && h->ruling.status != IRP_OK) h->is_unsettled = true;
    return file;
}

static irp_verdict verdict_of(const hearing *h) {
    if (h->ruling.status == IRP_OK) return h->has_known_error ? IRP_VERDICT_BASELINED : IRP_VERDICT_VALID;
    return h->ruling.status == IRP_INVALID ? IRP_VERDICT_INVALID : IRP_VERDICT_UNKNOWN;
}

static void hold(hearing *h, const irp_candidate *candidate, uint32_t threads) {
    irp_report_part *part = &h->part;
    irp_file *file = examine(h, candidate, threads);
    part->file = file;
    h->ruling.verdict = part->verdict = verdict_of(h);
    if (file && !irp_count_operators(irp_file_model(file), IRP_CENSUS_UNCHECKED, &part->unchecked))
        part->incomplete = true;
    if (h->court->style->end_file) h->court->style->end_file(part);
    irp_vector_free(irp_heap(), &part->unchecked);
    json_decref(part->pending);
    irp_close(file);
}

static bool prepare(hearing *h, const char *path) {
    const irp_court *court = h->court;
    if (court->report.baseline) {
        h->ruling.key = irp_baseline_key(&court->baseline, path);
        if (!h->ruling.key) return false;
    }
    if (court->report.baseline || court->style->needs_identity) {
        h->ruling.tally = json_object();
        if (!h->ruling.tally) return false;
    }
    return irp_config_apply(&court->config, path, &h->terms) && irp_terms_overlay(&h->terms, &court->callers);
}

irp_ruling irp_judge_file(const irp_court *court, const irp_candidate *candidate, uint32_t threads) {
    hearing h = {court, .part = {&court->report, candidate->path}, .ruling = {.incomplete = true}};
    irp_page page;
    if (prepare(&h, candidate->path) && irp_page_open(&page)) {
        h.part.out = page.out;
        hold(&h, candidate, threads);
        h.ruling.incomplete = !irp_page_close(&page) || h.part.incomplete;
        h.ruling.text = page.text;
    }
    memcpy(h.ruling.findings, h.part.findings, sizeof h.ruling.findings);
    h.ruling.capped = h.part.capped;
    if (h.is_unsettled) {
        free(h.ruling.key);
        h.ruling.key = NULL;
    }
    irp_vector_free(irp_heap(), &h.terms.bindings);
    return h.ruling;
}

void irp_ruling_free(irp_ruling *ruling) {
    irp_vector_free(irp_heap(), &ruling->text);
    free(ruling->key);
    json_decref(ruling->tally);
    *ruling = (irp_ruling){0};
}
