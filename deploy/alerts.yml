# Prometheus rules that say when to retrain. docs/deployment.md explains them.
groups:
  - name: mailsift
    interval: 5m
    rules:
      - record: job_le:mailsift_percentile_bucket:increase1d
        expr: sum by (job, le) (increase(mailsift_percentile_bucket[1d]))

      - record: job:mailsift_percentile_count:increase1d
        expr: sum by (job) (increase(mailsift_percentile_count[1d]))

      # Responsive mail rightly gathers in the top fifth, so only the rest is held to being flat.
      - record: job:mailsift_percentile_below_80:increase1d
        expr: sum by (job) (job_le:mailsift_percentile_bucket:increase1d{le=~"80(\\.0)?"})

      - record: job_le:mailsift_percentile_below_80:ratio1d
        expr: |
          job_le:mailsift_percentile_bucket:increase1d
            / on (job) group_left job:mailsift_percentile_below_80:increase1d

      # The Kolmogorov-Smirnov distance from flat. The last line passes the alert's limit
      # when over three quarters of the mail is in the top fifth.
      - record: job:mailsift_percentile_distance:max1d
        expr: |
          max by (job) (
            abs(job_le:mailsift_percentile_below_80:ratio1d{le=~"10(\\.0)?"} - 1 / 8)
            or abs(job_le:mailsift_percentile_below_80:ratio1d{le=~"20(\\.0)?"} - 2 / 8)
            or abs(job_le:mailsift_percentile_below_80:ratio1d{le=~"30(\\.0)?"} - 3 / 8)
            or abs(job_le:mailsift_percentile_below_80:ratio1d{le=~"40(\\.0)?"} - 4 / 8)
            or abs(job_le:mailsift_percentile_below_80:ratio1d{le=~"50(\\.0)?"} - 5 / 8)
            or abs(job_le:mailsift_percentile_below_80:ratio1d{le=~"60(\\.0)?"} - 6 / 8)
            or abs(job_le:mailsift_percentile_below_80:ratio1d{le=~"70(\\.0)?"} - 7 / 8)
            or 0.4 - job:mailsift_percentile_below_80:increase1d
              / job:mailsift_percentile_count:increase1d
          )

      - record: job:mailsift_unknown_words_over_expected:ratio1d
        expr: |
          sum by (job) (increase(mailsift_unknown_words_total[1d]))
            / sum by (job) (increase(mailsift_words_total[1d]))
            / max by (job) (mailsift_expected_unknown_words_ratio)

      - alert: MailsiftNeedsRetraining
        expr: |
          (
            job:mailsift_percentile_distance:max1d > 0.15
            or job:mailsift_unknown_words_over_expected:ratio1d > 1.5
          )
          and job:mailsift_percentile_count:increase1d >= 200
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The last day's mail is unlike the mail that Mailsift's model learned from.
          description: >-
            Percentiles and false-positive rates no longer hold, and responsive mail may be missed.
            Label a random sample of recent mail, and train again.
