"""The crawl job: from addresses to stored pages."""
